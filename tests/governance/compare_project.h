#pragma once

#include "tests/models/mock/mock_provider.h"
#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

/// Its own provider, `absent`, is in no flow.yaml, so only a run that honours its trial gets far.
inline constexpr std::string_view kTriage = R"(
  agent triage(text: string) -> string { model: "absent/declared", prompt: text }
  flow main(text: string = "Help") -> string outcomes ignored {
    step verdict = triage(text: text)
    assert verdict != "nonsense", "the verdict makes no sense"
    if verdict == "ignore" { exit ignored }
    if verdict != "quiet" { step noted = note(text: verdict) approve(by: "support") }
    return verdict
  }
)";

/// A project with one mock provider, which both `mock` and `twin` name.
class CompareProject : public Project {
 public:
  template <class Script = std::vector<Move>>
  CompareProject(std::string_view source, Script script, ModelApi api = ModelApi::Chat)
      : Project(source), model(api, std::move(script)) {
    configure("");
    environment = {kMockKeyVariable};
  }

  void configure(std::string_view more) const {
    const auto twin = model.config("twin");
    write("flow.yaml",
          fmt::format("{}{}{}", model.config(), twin.substr(twin.find('\n') + 1), more));
  }

  static Names command(const Names& more = {}, const Names& models = {"mock/a", "mock/b"}) {
    Names words{"compare", "run", "main.flow", "main"};
    for (const auto& each : models) words.insert(words.end(), {"--model", each});
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  [[nodiscard]] Value compare(const Names& more = {}) const { return vm(command(more)); }
  [[nodiscard]] Value show(const Value& report) const {
    return vm({"compare", "show", report["comparison"].text()});
  }

  /// The model of each request so far.
  [[nodiscard]] Names asked() const {
    Names models;
    for (const auto& request : model.requests()) models.push_back(request.json()["model"].text());
    return models;
  }

  MockProvider model;
};

/// A Chat Completions answer with these top-level fields, such as `model` and `usage`.
inline Move answers_with(const Fields& fields) {
  const auto body =
      json(R"({"choices": [{"message": {"content": "quiet"}, "finish_reason": "stop"}]})");
  return responds(200, to_json(body.with(fields)));
}

inline Move answers_as(std::string_view model, int tokens = 10) {
  return answers_with(
      {{"model", model},
       {"usage", Value::record({{"prompt_tokens", tokens}, {"completion_tokens", 0}})}});
}

/// The distinct codes of why a report is unusable, sorted.
inline Names reasons(const Value& report) {
  auto codes = sorted(column(report["unusable"], "code"));
  codes.erase(std::ranges::unique(codes).begin(), codes.end());
  CHECK(report["usable"] == codes.empty());
  return codes;
}

}  // namespace flow::test
