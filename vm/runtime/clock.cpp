#include "vm/runtime/clock.h"

#include <chrono>
#include <thread>

namespace flow {
namespace {

using std::chrono::milliseconds;
using Wall = std::chrono::system_clock;

class SystemClock final : public Clock {
 public:
  Millis now() override {
    return std::chrono::ceil<milliseconds>(Wall::now().time_since_epoch()).count();
  }
  bool has_reached(Millis moment) override {
    // In milliseconds, since a far moment overflows the clock's own unit.
    return std::chrono::floor<milliseconds>(Wall::now().time_since_epoch()).count() >= moment;
  }
  void sleep_until(Millis moment) override {
    std::this_thread::sleep_until(Wall::time_point(milliseconds(moment)));
  }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace flow
