#include "vm/runtime/clock.h"

#include <limits>

#include "tests/support/test.h"

namespace flow::test {

TEST_CASE("the system's clock has reached the past, and never the farthest moment") {
  CHECK(system_clock().has_reached(system_clock().now() - 1'000));
  CHECK_FALSE(system_clock().has_reached(std::numeric_limits<Millis>::max()));
}

}  // namespace flow::test
