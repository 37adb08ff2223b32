#pragma once

#include "tests/models/mock/mock_provider.h"
#include "tests/support/project.h"
#include "tests/support/test.h"

template <>
struct Catch::StringMaker<flow::test::ModelApi> {
  static std::string convert(flow::test::ModelApi api) { return std::string(name_of(api)); }
};

#define EACH_API GENERATE(ModelApi::Responses, ModelApi::Chat, ModelApi::Messages)

namespace flow::test {

/// An agent that may look up a price and leave a note, three times in all. `note` is not granted.
inline constexpr std::string_view kClerk = R"(
  type Quote = { total: number(min: 0), remark: string? }
  /// What some of an item cost.
  action price(item: string, count: int(min: 1) = 1) -> number = 19.99 * count
  skill shop { instructions: "Look prices up.", grants: [price, jot] }
  agent clerk() -> Quote {
    model: "mock/family/large", instructions: "Be brief.", skills: [shop], max_tool_calls: 3,
    prompt: "What do the lamps cost?",
  }
  flow main() -> Quote { step quote = clerk()  return quote }
)";
inline const std::string kQuote = R"({"total": 39.98, "remark": null})";

/// A program whose `main` returns what one agent answers.
std::string asking_for(std::string_view type, std::string_view properties = "",
                       std::string_view clauses = "");

/// A project whose provider `mock` is a strict mock.
class AgentProject : public Project {
 public:
  template <class Script = std::vector<Move>>
  AgentProject(ModelApi api, std::string_view source, Script script)
      : Project(source), model(api, std::move(script)) {
    write("flow.yaml", model.config());
    environment = {kMockKeyVariable};
  }

  /// The output of a run that must complete.
  [[nodiscard]] Value output() const;
  /// The body of a request, counting from 0.
  [[nodiscard]] Value sent(std::size_t request) const;
  /// What `flowvm show` notes of the run's first step: `answered`, `denied` or `retrying`.
  [[nodiscard]] List noted(const Value& run, std::string_view what) const;

  MockProvider model;
};

}  // namespace flow::test
