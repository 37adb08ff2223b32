// What learning leaves behind of a run that is erased.
#include "tests/models/agent_project.h"

namespace flow::test {

TEST_CASE("erasing a run erases the copy that its distiller was shown") {
  const AgentProject project(ModelApi::Chat, "flow main(name: string) -> string { return name }",
                             {refuses("no")});
  const auto run = project.run("name: Zebulon-Quist")["run"].text();
  REQUIRE(error_code(project.vm({"memory", "distil", run, "--model", "mock/small"})) ==
          "consultation_failed");
  CHECK(column(project.vm({"runs"}), "linked_to") == Names{run, ""});
  CHECK(project.vm({"erase", run, "--reason", "asked"})["erased"].items().size() == 2);
  CHECK(!project.read(".flow/store.db").contains("Zebulon-Quist"));
  CHECK(project.verifies());
}

}  // namespace flow::test
