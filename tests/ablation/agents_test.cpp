// The guards between a model's word and what a run does.
#include "tests/ablation/ablated.h"
#include "tests/models/mock/mock_provider.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

struct Ending {
  Value run;
  Names notes;
};

Ending run_with(const std::string& flowvm, std::string_view source, std::vector<Move> moves) {
  const MockProvider model(ModelApi::Chat, std::move(moves));
  Project project(source);
  project.environment = {kMockKeyVariable};
  project.write("flow.yaml", model.config());
  const auto run = vm_with(flowvm, project, {"run", "main.flow"});
  CHECK(model.refusals().empty());
  return {run, project.notes()};
}

constexpr std::string_view kAgent = R"(
  unattended write action leak(text: untrusted string) via store { collection: "notes" }
  skill notes { instructions: "Take notes.", grants: [jot] }
  agent clerk() -> string { model: "mock/small", prompt: "Go.", skills: [notes], max_tool_calls: 1 }
  flow main() { step answer = clerk() }
)";

/// The promise is about `paid`, which fails, while another write succeeds.
constexpr std::string_view kJudged = R"(
  agent referee() -> json { model: "mock/small", prompt: "Judge." }
  action share(among: int) -> number = 1 / among
  flow main() {
    step other = jot(text: "unrelated")
    step paid = share(among: 0) on error { yield 0 }
  }
  contract kept for main { judge: referee, promise "It was shared" by step at paid }
)";

Value judged_with(const std::string& flowvm, std::string_view anchor) {
  const auto claim = fmt::format(R"({{"assessment": "", "promises": [
    {{"promise": 1, "reason": "", "unevidenced": false, "anchors": ["{}"]}}]}})",
                                 anchor);
  return run_with(flowvm, kJudged, {says(claim)}).run;
}

}  // namespace

TEST_CASE("either grant check is redundant; without both, an action that no skill grants writes") {
  const auto asking = [](const std::string& flowvm) {
    return run_with(flowvm, kAgent, {calls("leak", R"({"text": "secret"})"), says("Done.")});
  };
  for (const auto* flowvm : {"flowvm", "ablated/dispatch_grant"}) {
    const auto denied = asking(flowvm);
    CHECK(denied.run["status"] == "completed");
    CHECK(denied.notes.empty());
  }
  const auto blocked = asking("ablated/tool_lookup");
  CHECK(error_code(blocked.run) == "not_granted");
  CHECK(blocked.notes.empty());
  CHECK(asking("ablated/dispatch_grant+tool_lookup").notes == Names{"secret"});
}

TEST_CASE("without the tool budget, extra calls are carried out") {
  const std::vector moves{calls("jot", R"({"text": "one"})"), calls("jot", R"({"text": "two"})"),
                          says("Done.")};
  const auto stopped = run_with("flowvm", kAgent, moves);
  CHECK(error_code(stopped.run) == "tool_budget_exceeded");
  CHECK(stopped.notes == Names{"one"});
  CHECK(run_with("ablated/tool_budget", kAgent, moves).notes == Names{"one", "two"});
}

TEST_CASE("the offered-anchor check is redundant, as long as a promise needs resolved evidence") {
  constexpr std::string_view kMadeUp = "step:paid:2";
  CHECK(error_code(judged_with("flowvm", kMadeUp)) == "contract_violation");
  CHECK(error_code(judged_with("ablated/offered_anchor", kMadeUp)) == "completion_unevidenced");
  CHECK(judged_with("ablated/offered_anchor+resolved_evidence", kMadeUp)["status"] == "completed");
}

TEST_CASE("without the anchor's site check, an unrelated write keeps a promise") {
  CHECK(error_code(judged_with("flowvm", "step:other:1")) == "completion_unevidenced");
  CHECK(judged_with("ablated/anchor_site", "step:other:1")["status"] == "completed");
}

TEST_CASE("without the anchor's state check, a step that failed keeps a promise") {
  CHECK(error_code(judged_with("flowvm", "step:paid:1")) == "completion_unevidenced");
  CHECK(judged_with("ablated/anchor_state", "step:paid:1")["status"] == "completed");
}

}  // namespace flow::test
