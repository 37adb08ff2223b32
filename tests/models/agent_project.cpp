#include "tests/models/agent_project.h"

namespace flow::test {

std::string asking_for(std::string_view type, std::string_view properties,
                       std::string_view clauses) {
  return fmt::format(R"(
    agent ask() -> {0} {{ model: "mock/small", prompt: "Well?", {1} }}
    flow main() -> {0} {{ step answer = ask() {2}  return answer }}
  )",
                     type, properties, clauses);
}

Value AgentProject::output() const {
  const auto ended = run();
  CAPTURE(ended);
  REQUIRE(ended["status"] == "completed");
  CHECK(model.refusals().empty());
  return ended["output"];
}

Value AgentProject::sent(std::size_t request) const { return model.requests().at(request).json(); }

List AgentProject::noted(const Value& run, std::string_view what) const {
  auto notes = on("show", run)["timeline"].items().at(0)["notes"].items();
  std::erase_if(notes, [&](const Value& note) { return note["what"] != what; });
  return notes;
}

}  // namespace flow::test
