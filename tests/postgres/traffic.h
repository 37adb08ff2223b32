// Runs that every server of a fleet takes, one after another, while a test does something else.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "tests/postgres/fleet.h"

namespace flow::test {

class Traffic {
 public:
  /// Publishes a flow as `busy`, which writes three records to "traffic", one of them in a child.
  explicit Traffic(const Fleet& fleet);
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic() { stop(); }

  /// Returns once each server has answered so many more starts.
  void let_pass(std::size_t runs) const;
  /// The newest run that this server has answered for.
  [[nodiscard]] std::string last_run(std::size_t server) const;
  /// Stops, and checks that every run completed and that each record is there once.
  void finish();

 private:
  void keep_busy(std::size_t server);
  void stop();
  [[nodiscard]] std::size_t answered(std::size_t server) const;

  const Fleet& fleet_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<int> asked_ = 0;
  mutable std::mutex mutex_;
  std::array<std::vector<Answered>, Fleet::kServers> answers_;
  std::vector<std::jthread> threads_;
};

}  // namespace flow::test
