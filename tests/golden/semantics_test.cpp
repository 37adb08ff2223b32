#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

/// How many tests passed; any that failed fails the caller.
std::int64_t passed(const Finished& tested) {
  INFO(tested.err);
  const auto results = tested.json();
  for (const auto& result : results["tests"].items()) CHECK(result["error"] == Value());
  REQUIRE(tested.code == 0);
  return results["passed"].integer();
}

}  // namespace

TEST_CASE("the programs in semantics/ pass their tests") {
  const Sandbox box;
  CHECK(passed(box.flowc({"test", in_checkout("tests/golden/semantics"), "--json"})) > 0);
}

TEST_CASE("what flowc expand prints has no boardroom, and passes the same tests") {
  const std::string file = GENERATE("golden/semantics/boardrooms.flow", "acceptance/council.flow");
  const Sandbox box;
  const auto original = in_checkout("tests/" + file);
  box.copy("tests/golden/semantics/lib");
  const auto expanded = box.flowc({"expand", original}).out;
  CHECK_THAT(expanded, !Contains("\nboardroom "));
  box.write("expanded.flow", expanded);
  CHECK(passed(box.flowc({"test", "expanded.flow", "--json"})) ==
        passed(box.flowc({"test", original, "--json"})));
}

TEST_CASE("a failing test says where and why, and the others still run") {
  const Sandbox box;
  box.write("a.flow", R"(read action get() -> int via http { connection: "c", get: "/" }
write action put() via store { collection: "c" }
test "unmocked" { step a = get() }
test "undecided" { step a = put() approve(by: "r", within: 1d) }
test "unequal" { mock get = 1 step a = get() assert a == 2 }
test "cannot expire" { decide a expire step a = put() approve(by: "r") }
test "mocked to fail" { mock get fails "down" step a = get() }
test "passes" { assert true })");
  const auto tested = box.flowc({"test", "a.flow", "--json"});
  CHECK(tested.code == 1);
  const auto results = tested.json();
  Names errors;
  for (const auto& each : results["tests"].items())
    errors.push_back(each["error"]["at"].text() + " " + each["error"]["code"].text());
  CHECK(errors == Names{"a.flow:3 not_mocked", "a.flow:4 undecided", "a.flow:5 assertion_failed",
                        "a.flow:6 undecided", "a.flow:7 down", " "});
  CHECK_THAT(box.flowc({"test", "a.flow"}).out,
             Contains("left:  1") && Contains("right: 2") && Contains("1 passed, 5 failed"));
  CHECK(box.flowc({"test", "a.flow", "--filter", "passes"}).code == 0);
}

}  // namespace flow::test
