#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {

TEST_CASE("a new project is formatted, passes its tests and runs") {
  const Sandbox box;
  REQUIRE(box.flowc({"init"}).code == 0);
  CHECK(box.flowc({"fmt", "--check", "."}).code == 0);
  CHECK(box.flowc({"test", "."}).out.ends_with("2 passed, 0 failed\n"));
  const auto run = box.vm({"run", "main.flow", "--input", "@input.yaml"});
  CHECK(box.vm({"approve", run["waiting"].items().at(0)["id"].text()})["output"] ==
        json(R"({"status": "filed", "total": 44.4})"));
}

TEST_CASE("init overwrites nothing") {
  const Sandbox box;
  box.write("app/flow.yaml", "mine");
  std::filesystem::create_symlink("nowhere", box.path("app/input.yaml"));
  CHECK(box.flowc({"init", "app", "--json"}).json()["kept"] ==
        json(R"(["input.yaml", "flow.yaml"])"));
  CHECK(box.read("app/flow.yaml") == "mine");
  box.write("app/main.flow", "edited");
  CHECK(box.flowc({"init", "app"}).code == 2);
  CHECK(box.read("app/main.flow") == "edited");
}

}  // namespace flow::test
