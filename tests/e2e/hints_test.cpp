// A newcomer's slips at the command line are refused with what to do instead.
#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kNote =
    R"(flow main(text: string) { step saved = note(text: text) approve(by: "editor") })";

std::string refusal(const Finished& finished) {
  CHECK(finished.code == 2);
  return finished.err;
}

}  // namespace

TEST_CASE("a wrong command or option names the right ones") {
  const Project project(kNote);
  CHECK_THAT(refusal(project.flowc({"run", "main.flow"})), Contains("`flowvm run`"));
  CHECK_THAT(refusal(project.flowvm({"publish", "main.flow"})), Contains("`flowc publish`"));
  CHECK_THAT(refusal(project.flowvm({"run", "main.flow", "--text", "a"})), Contains("`--input`"));
  CHECK_THAT(refusal(project.flowvm({"token", "create"})),
             Contains("`flowvm token create --help`"));
  CHECK_THAT(refusal(project.flowvm({"run", "main"})), Contains("`main.flow`"));
  CHECK_THAT(project.flowc({"test", "main.flow"}).err, Contains("no `test"));
}

TEST_CASE("input in the wrong form is told the right one") {
  const Project project(kNote);
  CHECK_THAT(refusal(project.flowvm({"run", "main.flow"})), Contains("with --input"));
  CHECK_THAT(refusal(project.flowvm({"run", "main.flow", "text=a"})), Contains("after --input"));
  CHECK_THAT(refusal(project.flowvm({"run", "main.flow", "--input", "in.json"})),
             Contains("@FILE"));
  CHECK_THAT(refusal(project.flowvm({"run", "main.flow", "--input", "{text:a}"})),
             Contains("a space after the colon"));
}

TEST_CASE("a run is told from a wait, and a mistyped role is shown") {
  const Project project(kNote);
  const auto run = project.run("text: a");
  const auto& id = run["run"].text();
  CHECK_THAT(refusal(project.flowvm({"approve", id})), Contains("a dot and a number"));
  CHECK_THAT(refusal(project.flowvm({"cancel", first_wait(run)})), Contains("its run is " + id));
  const auto holder = project.token("reader", {"--role", "edtor"});
  CHECK_THAT(refusal(project.flowvm({"approve", first_wait(run)}, holder)),
             Contains("has `edtor`"));
}

}  // namespace flow::test
