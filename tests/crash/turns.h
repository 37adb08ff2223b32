#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace flow::sim {

/// Interleaves two pieces of work. Only one runs at a time, and it alone says when the other goes
/// on, so the order follows from the seed.
class Turns {
 public:
  /// Returns when both have. Neither may throw.
  void run_both(const std::function<void()>& first, const std::function<void()>& second);
  /// Does nothing unless the other is still at work.
  void pass();

 private:
  void play(bool side, const std::function<void()>& work);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool turn_ = false;
  bool both_at_work_ = false;
};

}  // namespace flow::sim
