#pragma once

#include "vm/base/time.h"

namespace flow {

class Clock {
 public:
  virtual ~Clock() = default;

  /// Rounded up, so that a timer counted from it is never short.
  virtual Millis now() = 0;
  virtual bool has_reached(Millis moment) = 0;
  virtual void sleep_until(Millis moment) = 0;
};

Clock& system_clock();

/// Time that passes only by being slept through, at once.
class VirtualClock final : public Clock {
 public:
  explicit VirtualClock(Millis start) : now_(start) {}

  Millis now() override { return now_; }
  bool has_reached(Millis moment) override { return now_ >= moment; }
  void sleep_until(Millis moment) override { now_ = moment > now_ ? moment : now_; }

 private:
  Millis now_;
};

}  // namespace flow
