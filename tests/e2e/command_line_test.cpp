#include <filesystem>

#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEndings = R"(action double(n: int) -> int = n * 2
  flow main(text: string) -> int outcomes skipped {
    step doubled = double(n: 21)
    if text == "skip" { exit skipped }
    assert text != "fail", "told to fail"
    step saved = note(text: text) approve(by: "editor", message: "Save ${text}?")
    return doubled
  })";

}  // namespace

TEST_CASE("the exit code says how a run stands") {
  const Project project(kEndings);
  const auto start = [&](const char* input) { return project.start_run(input).wait(); };
  const auto waiting = [&] { return first_wait(project.run("text: a")); };
  const auto skipped = start("text: skip");
  CHECK(skipped.code == 0);
  CHECK(skipped.json()["outcome"] == "skipped");
  CHECK(start("text: fail").code == 1);
  CHECK(start("txt: a").code == 2);
  CHECK(start("text: a").code == 3);
  CHECK(project.flowvm({"approve", waiting()}).code == 0);
  CHECK(project.flowvm({"reject", waiting()}).code == 1);
}

TEST_CASE("with --json, a mistake is one JSON value too") {
  const Project project(kEndings);
  const auto run = project.run("text: a")["run"].text();
  const std::vector<std::pair<Names, std::string>> mistakes{
      {{}, "usage"},
      {{"aprove"}, "usage"},
      {{"run"}, "usage"},
      {{"token"}, "usage"},
      {{"resume"}, "usage"},
      {{"runs", "--colour"}, "usage"},
      {{"runs", "\xff"}, "usage"},
      {{"runs", "--limit", "-1"}, "usage"},
      {{"run", "main.flow", "--input", "text: a", "--input", "text: b"}, "usage"},
      {{"runs", "--status", "asleep"}, "invalid_input"},
      {{"run", "main.flow", "mian"}, "unknown_flow"},
      {{"run", "absent.flow"}, "file_error"},
      {{"run", "main.flow", "--input", "@absent.json"}, "file_error"},
      {{"runs", "--config", "absent.yaml"}, "invalid_config"},
      {{"verify", "--store", "absent.db"}, "not_found"},
      {{"show", "run_0"}, "not_found"},
      {{"show", ""}, "not_found"},
      {{"verify", ""}, "not_found"},
      {{"cancel", run + "-9"}, "not_found"},
      {{"rerun", "\xff"}, "not_found"},
      {{"approve", run}, "not_found"},
      {{"approve", run + ".99"}, "not_pending"},
      {{"approve", run + ".x"}, "not_pending"}};
  for (auto [arguments, code] : mistakes) {
    CAPTURE(arguments);
    arguments.emplace_back("--json");
    const auto refused = project.flowvm(arguments);
    CHECK(refused.code == 2);
    CHECK(error_code(refused.json()) == code);
  }
  CHECK(project.statuses() == Names{"waiting"});
}

TEST_CASE("with --json, help and the version are JSON values") {
  const Sandbox box;
  CHECK_THAT(box.vm({"run", "--help"})["text"].text(), Contains("--input"));
  CHECK_THAT(box.vm({"--version"})["text"].text(), Catch::StartsWith("flowvm "));
}

TEST_CASE("listing where there is no store gives nothing and makes none") {
  const Sandbox box;
  for (const auto& command : {Names{"runs"}, {"approvals"}, {"records"}, Names{"token", "list"}})
    CHECK(box.vm(command) == json("[]"));
  CHECK(fs::is_empty(box.path()));
}

TEST_CASE("runs are listed newest first, and can be filtered") {
  const Project project(kEndings);
  for (const auto* input : {"text: skip", "text: fail", "text: a"}) project.run(input);
  CHECK(project.statuses() == Names{"waiting", "failed", "completed"});
  CHECK(column(project.vm({"runs", "--limit", "1"}), "status") == Names{"waiting"});
  CHECK(column(project.vm({"runs", "--status", "completed"}), "outcome") == Names{"skipped"});
  CHECK(project.vm({"runs", "--flow", "other"}) == json("[]"));
  CHECK_THAT(project.flowvm({"runs"}).out, Contains("STATUS") && Contains("skipped"));
}

TEST_CASE("show gives each step's line, duration and values, and what the run waits for") {
  const Project project(kEndings);
  const auto run = project.run("text: draft");
  const auto step = project.on("show", run)["timeline"].items().at(0);
  CHECK(step["at"] == "main.flow:3");
  CHECK(step["arguments"] == json(R"({"n": 21})"));
  CHECK(step["value"] == 42);
  CHECK(step["duration_ms"].is_number());
  const auto text = project.flowvm({"show", run["run"].text()}).out;
  for (const auto* part : {"doubled", "main.flow:3", "42", "Save draft?", "`editor`"})
    CHECK_THAT(text, Contains(part));
  CHECK_THAT(text, Contains("flowvm approve " + first_wait(run)));
}

TEST_CASE("a run's text cannot send control codes to the terminal") {
  const Project project(kEndings);
  const auto run = project.run(R"({"text": "a\u001b[2J\r\u202eb"})");
  auto seen = project.flowvm({"approvals"}).out;
  project.approve(run);
  seen +=
      project.flowvm({"show", run["run"].text()}).out + project.flowvm({"records", "notes"}).out;
  CHECK_THAT(seen,
             Contains("[2J") && !Contains("\x1b") && !Contains("\r") && !Contains("\xE2\x80\xAE"));
}

TEST_CASE("flow.yaml is found above the current folder, and its paths start from it") {
  const Project project(kEndings);
  project.write("flow.yaml", "store: data/runs.db\n");
  fs::create_directories(project.path("a/b"));
  const Launch below{{program_path("flowvm"), "run", "../../main.flow", "--input", "text: a"},
                     project.path("a/b")};
  CHECK(Process(below).wait().code == 3);
  CHECK(project.vm({"runs", "--store", "data/runs.db"}).items().size() == 1);
  CHECK(project.vm({"runs", "--store", "other.db"}) == json("[]"));
  project.write("a/other.yaml", "store: ../data/runs.db\n");
  CHECK(project.vm({"runs", "--config", "a/other.yaml"}).items().size() == 1);
}

TEST_CASE("an unknown key in flow.yaml stops flowvm, and flowc does not read it") {
  const Project project(kEndings);
  project.write("flow.yaml", "stor: runs.db\nconnections:\n  shop: { base_uri: x }\n");
  const auto refused = project.start_run("text: a").wait();
  CHECK(refused.code == 2);
  CHECK_THAT(refused.err,
             Contains("flow.yaml") && Contains("stor:") && Contains("connections.shop.base_uri"));
  CHECK(project.flowc({"check", "main.flow"}).code == 0);
}

TEST_CASE("a record cannot pose as another run's") {
  const Project project(R"(
    unattended write action pose(_run: string) via store { collection: "poses" }
    flow main() { step saved = pose(_run: "run_0") })");
  const auto run = project.run();
  const auto refused = error_code(run) == "source_errors";
  CHECK(column(project.vm({"records", "poses"}), "_run") ==
        (refused ? Names() : Names{run["run"].text()}));
}

}  // namespace flow::test
