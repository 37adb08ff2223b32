#pragma once

#include <functional>
#include <memory>

#include "vm/runtime/run_tree.h"

namespace flow {

/// Takes one run as far as it can go, for a process that has nothing else to do.
///
/// Other processes may work on the same run. Whoever commits first wins, and the other reads the
/// run again and goes on from there.
class Driver {
 public:
  /// It waits for timers that are due sooner than `patience`, and leaves later ones on disk.
  Driver(Store& store, Clock& clock, Millis patience)
      : store_(store), clock_(clock), patience_(patience) {}

  /// Throws `store_conflict` if the idempotency key was taken meanwhile. If `precondition` does not
  /// throw, nothing else is committed between it and the run's first events.
  std::unique_ptr<RunTree> start(const Start& start,
                                 const std::function<void()>& precondition = nullptr);

  /// `act` gives the run its inputs, and may be called again after a conflict. If it throws, the
  /// run's due timers are still fired first.
  using Act = std::function<void(RunTree&)>;
  std::unique_ptr<RunTree> resume(std::string_view root, const Act& act = nullptr);

  /// Told before it waits for a timer.
  std::function<void(std::string_view run, Millis length)> on_pause;

 private:
  void drive();
  void reload(std::string root, const Act& act);
  bool sit_out_timer();

  Store& store_;
  Clock& clock_;
  Millis patience_;
  std::unique_ptr<RunTree> tree_;
  std::optional<Error> refusal_;
};

/// Marks a run as damaged, or as whole again, in the index.
void set_quarantine(Store& store, std::string_view run, std::string_view damage);

}  // namespace flow
