#include "tests/models/agent_project.h"

namespace flow::test {
namespace {

constexpr std::string_view kBoard = R"(
  type Vote = { approve: bool }
  agent legal() -> Vote { model: "mock/legal", prompt: "Is it lawful?" }
  agent finance() -> Vote { model: "mock/finance", prompt: "Does it pay?" }
  agent safety() -> Vote { model: "mock/safety", prompt: "Is it safe?" }
  agent editor(affirmative: int, failed: int) -> string {
    model: "mock/editor", prompt: "${affirmative} for, ${failed} failed",
  }
  boardroom board() {
    members: [legal, finance, safety], affirm: vote => vote.approve, quorum: QUORUM, editor: editor,
  }
  flow main() -> json {
    step minutes = board() on no_quorum(held) { return { held: held } }
    return { passed: minutes }
  }
)";

Move safety_refuses(const Received& request) {
  const auto model = request.json()["model"];
  if (model == "safety") return refuses(R"({"approve": true})");
  return says(model == "editor" ? "Two agree." : R"({"approve": true})");
}

TEST_CASE("a member that refuses is asked once, and is never a yes") {
  const auto api = EACH_API;
  const std::string quorum = GENERATE("2", "all");
  std::string source(kBoard);
  source.replace(source.find("QUORUM"), 6, quorum);
  const AgentProject project(api, source, safety_refuses);

  const auto minutes = project.output()[quorum == "all" ? "held" : "passed"];
  CHECK(minutes["affirmative"] == 2);
  CHECK(minutes["failed"] == 1);
  const auto seat = minutes["members"].items().at(2);
  CHECK(error_code(seat) == "model_refused");
  CHECK(seat["vote"].is_null());
  CHECK(seat["affirms"] == false);
  CHECK(minutes["summary"] == "Two agree.");

  Names asked;
  for (const auto& request : project.model.requests())
    asked.push_back(request.json()["model"].text());
  CHECK(sorted(asked) == Names{"editor", "finance", "legal", "safety"});
  CHECK_THAT(project.model.requests().back().body, Contains("2 for, 1 failed"));
  CHECK(project.verifies());
}

}  // namespace
}  // namespace flow::test
