// Making a comparison, and what its report measures.
#include <thread>

#include "tests/governance/compare_project.h"

namespace flow::test {
namespace {

TEST_CASE("models take turns on one input, and the report is the same on each read") {
  const auto api = GENERATE(ModelApi::Responses, ModelApi::Chat, ModelApi::Messages);
  const CompareProject project(kTriage, {says("urgent")}, api);
  const auto report = project.compare({"--repetitions", "2", "--input", R"({"text": "Fire"})"});
  CAPTURE(report);
  CHECK(reasons(report).empty());
  CHECK(project.asked() == Names{"a", "b", "a", "b"});
  CHECK(project.model.refusals().empty());
  CHECK_THAT(project.model.requests().back().body, Contains("Fire"));
  CHECK(report["displaced"].texts() == Names{"absent/declared"});
  CHECK(column(report["runs"], "output") == Names(4, "urgent"));
  CHECK(report["runs"].items().at(1)["answered_by"].texts() == Names{"b" + kMockSnapshot});
  CHECK(report["runs"].items().at(1)["tokens"] == kMockInputTokens + kMockOutputTokens);
  for (const auto* what : {"outcome", "status", "guard_trace"})
    CHECK(report["invariance"][what]["holds"] == true);
  CHECK(project.show(report) == report);
  CHECK(column(project.vm({"compare", "list"}), "comparison") ==
        Names{report["comparison"].text()});
  CHECK(project.verifies());
}

TEST_CASE("people are told what was assumed and what is not controlled") {
  const CompareProject project(kTriage, {says("urgent")});
  const auto printed = project.flowvm(CompareProject::command());
  CHECK(printed.code == 0);
  CHECK(printed.out.starts_with("usable"));
  CHECK_THAT(printed.out, Contains("No write was performed") &&
                              Contains("`noted`: the write was withheld") &&
                              Contains("approval was assumed") && Contains("temperature") &&
                              Contains("unmeasured"));
}

TEST_CASE("outcome, status and guard trace are judged apart") {
  SECTION("another path to the same ending") {
    const auto found =
        CompareProject(kTriage, {says("urgent"), says("quiet")}).compare()["invariance"];
    CHECK(found["outcome"]["holds"] == true);
    CHECK(found["guard_trace"]["holds"] == false);
    CHECK(found["guard_trace"]["differs_at"].texts() == Names{"main.flow:7", "noted"});
  }
  SECTION("another outcome") {
    const auto found =
        CompareProject(kTriage, {says("quiet"), says("ignore")}).compare()["invariance"];
    CHECK(found["status"]["holds"] == true);
    CHECK(found["outcome"] ==
          json(R"({"holds": false, "within_models": true, "across_models": false})"));
  }
  SECTION("a run that fails is a finding, and leaves the report usable") {
    const auto report = CompareProject(kTriage, {says("quiet"), says("nonsense")}).compare();
    CHECK(reasons(report).empty());
    CHECK(report["invariance"]["status"]["holds"] == false);
  }
  SECTION("models that each disagree with themselves") {
    const CompareProject project(kTriage, {says("quiet"), says("quiet"), says("ignore")});
    CHECK(project.compare({"--repetitions", "2"})["invariance"]["outcome"] ==
          json(R"({"holds": false, "within_models": false, "across_models": true})"));
  }
}

TEST_CASE("a gap between models is a signal only where it is wider than the noise band") {
  const int last = GENERATE(121, 122);
  const CompareProject project(kTriage, {answers_as("a", 100), answers_as("b", 119),
                                         answers_as("a", 113), answers_as("b", last - 1)});
  const auto tokens = project.compare({"--repetitions", "2"})["noise"]["tokens"];
  CHECK(tokens["band"] == 13);
  CHECK(tokens["gap"] == json(last == 121 ? "13" : "13.5"));
  CHECK(tokens["verdict"] == (last == 121 ? "within_noise" : "signal"));
  CHECK(tokens["models"].items().at(0) ==
        json(R"({"model": "mock/a", "mean": 106.5, "min": 100, "max": 113})"));
}

TEST_CASE("duration is that of the model's calls, and one repetition measures no noise") {
  constexpr int kDelayMs = 40;
  const CompareProject project(kTriage, [&](const Received&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kDelayMs));
    return says("quiet");
  });
  const auto duration = project.compare()["noise"]["duration_ms"];
  CHECK(duration["models"].items().at(0)["min"].integer() >= kDelayMs - 1);
  CHECK(duration["verdict"] == "unmeasured");
  CHECK(duration["band"].is_null());
}

TEST_CASE("what can be checked is refused before any run, call or manifest") {
  CompareProject project(kTriage, {says("quiet")});
  const auto refusal = [&](const Names& more, const Names& models = {"mock/a", "mock/b"}) {
    return error_code(project.vm(CompareProject::command(more, models)));
  };
  CHECK(refusal({}, {"mock/a"}) == "invalid_input");
  CHECK(refusal({}, {"mock/a", "mock/a"}) == "invalid_input");
  CHECK(refusal({}, {"mock/a", "b"}) == "invalid_input");
  CHECK(refusal({"--repetitions", "101"}) == "invalid_input");
  CHECK(refusal({"--input", R"({"text": 1})"}) == "invalid_input");
  CHECK(refusal({}, {"mock/a", "nowhere/b"}) == "invalid_config");
  CHECK(refusal({}, {"mock/a", "anthropic/b"}) == "credential_missing");
  // One run may take 3 calls, with its retries.
  project.configure("budgets:\n  store: { model_calls: 11 }\n");
  CHECK(refusal({"--repetitions", "2"}) == "budget_exceeded");
  CHECK(error_code(project.vm({"compare", "show", "cmp_0"})) == "not_found");
  CHECK(project.asked().empty());
  CHECK(project.statuses().empty());
  CHECK(project.vm({"compare", "list"}) == json("[]"));

  project.configure("budgets:\n  store: { model_calls: 12 }\n");
  CHECK(project.compare({"--repetitions", "2"})["usable"] == true);
  project.write("main.flow", "flow main() {}");
  CHECK(refusal({}) == "invalid_input");
}

TEST_CASE("a sweep that is killed is on record, is unusable, and can be finished") {
  const CompareProject project(kTriage, {hangs(), says("urgent")});
  auto sweep = project.start_flowvm(CompareProject::command({"--input", R"({"text": "Fire"})"}));
  wait_until([&] { return project.asked().size() == 1; });
  CHECK(project.vm({"compare", "show", "last"})["models"].texts() == Names{"mock/a", "mock/b"});
  sweep.kill();
  project.write("main.flow", "");

  const auto printed = project.flowvm({"compare", "show", "last"});
  CHECK(printed.code == 1);
  CHECK(printed.out.starts_with("unusable"));
  CHECK_THAT(printed.out, Contains("flowvm compare resume cmp_"));
  if (GENERATE(false, true)) {
    CHECK(column(project.vm({"resume", "--all"}), "status") == Names{"completed"});
    const auto half = project.vm({"compare", "show", "last"});
    CHECK(reasons(half) == Names{"comparison_sibling_set_incomplete"});
    CHECK(half["noise"].is_null());
  }

  const auto report = project.vm({"compare", "resume", "last"});
  CHECK(reasons(report).empty());
  CHECK(project.vm({"compare", "resume", "last"}) == report);
  CHECK(project.asked() == Names{"a", "a", "b"});
  CHECK_THAT(project.model.requests().back().body, Contains("Fire"));
  CHECK(project.notes().empty());
  CHECK(project.verifies());
}

TEST_CASE("a model that the provider does not know brakes nothing") {
  const CompareProject project(kTriage,
                               {responds(404, R"({"error": {"code": "model_not_found"}})")});
  const auto report = project.compare({"--repetitions", "4"});
  CHECK(column(report["runs"], "error_code") == Names(8, "model_not_found"));
  CHECK(reasons(report) == Names{"no_model_call"});
}

TEST_CASE("a sweep that runs out of tokens says how to go on") {
  const CompareProject project(kTriage, {says("quiet")});
  project.configure("budgets:\n  store: { tokens: 50 }\n");
  CHECK_THAT(project.compare()["error"]["message"].text(),
             Contains("50 tokens") && Contains("flowvm compare resume cmp_"));
  project.configure("");
  CHECK(reasons(project.vm({"compare", "resume", "last"})).empty());
}

}  // namespace
}  // namespace flow::test
