// The guards on what an agent may cite, and on what a patch may replace.
#include "tests/ablation/ablated.h"
#include "tests/governance/repair_support.h"

namespace flow::test {

TEST_CASE("without the citation check, another run's event is stored as evidence") {
  const Project project(kDisabledWrite);
  const auto foreign = blocked_run(project)["run"].text() + "#0";
  const auto run = blocked_run(project);
  const auto arguments = explaining(project, run, foreign);
  CHECK(error_code(project.vm(arguments)) == "invalid_citation");
  vm_with("ablated/diagnosis_citations", project, arguments);
  CHECK(project.vm({"repair", "show", run["run"].text()})["explanation"]["citations"].texts() ==
        Names{foreign});
}

TEST_CASE("without the revision fence, a stale proposal replaces a newer version") {
  const Project project(kDisabledWrite);
  const Names publish{"publish", "main.flow", "--name", "desk"};
  REQUIRE(project.flowc(publish).code == 0);
  const auto proposed = project.vm({"repair", "propose", blocked_run(project)["run"].text()});
  edit(project, "main.flow", "before", "newer");
  REQUIRE(project.flowc(publish).code == 0);

  CHECK(error_code(project.vm(deciding("apply", proposed))) == "stale_definition");
  vm_with("ablated/repair_fence", project, deciding("apply", proposed));
  project.vm({"run", "desk", "--input", R"({"text": "again"})"});
  CHECK(project.notes() == Names{"before", "before"});
}

}  // namespace flow::test
