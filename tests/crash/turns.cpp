#include "tests/crash/turns.h"

#include <thread>
#include <utility>

namespace flow::sim {

void Turns::run_both(const std::function<void()>& first, const std::function<void()>& second) {
  both_at_work_ = true;
  const std::jthread other([&] { play(true, second); });
  play(false, first);
}

void Turns::play(bool side, const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return turn_ == side; });
  lock.unlock();
  work();
  lock.lock();
  both_at_work_ = false;
  turn_ = !side;
  changed_.notify_one();
}

void Turns::pass() {
  std::unique_lock lock(mutex_);
  if (!both_at_work_) return;
  const bool side = std::exchange(turn_, !turn_);
  changed_.notify_one();
  changed_.wait(lock, [&] { return turn_ == side; });
}

}  // namespace flow::sim
