#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

TEST_CASE("the brake is a command group") {
  CHECK_THAT(Sandbox().flowvm({"brake", "--help"}).out, Contains("repeated faults"));
}

}  // namespace flow::test
