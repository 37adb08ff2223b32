// How flow.yaml and an agent's settings reach a provider.
#include "tests/models/agent_project.h"

namespace flow::test {
namespace {

TEST_CASE("a run waits for a missing key, and goes on once there is one") {
  AgentProject project(EACH_API, asking_for("string"), {says("ok")});
  project.environment.clear();
  const auto run = project.run();
  CHECK(column(run["waiting"], "kind") == Names{"credential"});
  CHECK_THAT(to_json(run), Contains("MOCK_KEY"));
  CHECK(project.flowvm({"resume", run["run"].text()}).code == 3);
  CHECK(project.model.requests().empty());
  CHECK(project.vm({"resume", run["run"].text()}, {kMockKeyVariable})["output"] == "ok");
}

TEST_CASE("a provider that flow.yaml lacks is named") {
  const AgentProject project(ModelApi::Chat, asking_for("string"), {says("ok")});
  project.write("flow.yaml", project.model.config("mocks"));
  CHECK_THAT(to_json(project.run()), Contains("no provider named `mock`; did you mean `mocks`?"));
  CHECK(project.model.requests().empty());
}

TEST_CASE("an agent's settings go by each API's names") {
  const auto [api, expected] = GENERATE(table<ModelApi, std::string>({
      {ModelApi::Responses, R"({"max_output_tokens": 500, "reasoning": {"effort": "low"}})"},
      {ModelApi::Chat, R"({"max_tokens": 500, "reasoning_effort": "low"})"},
      {ModelApi::Messages, R"({"max_tokens": 500, "output_config": {"effort": "low"}})"},
  }));
  const AgentProject project(
      api, asking_for("string", R"(max_output_tokens: 500, effort: "low", temperature: 0.1)"),
      {says("ok")});
  CHECK(project.output() == "ok");
  CHECK(project.sent(0) == project.sent(0).with(json(expected).fields()));
  CHECK(project.sent(0)["temperature"] == json("0.1"));
}

TEST_CASE("Anthropic's base_url works with and without /v1") {
  const std::string ending = GENERATE("", "/", "/v1", "/v1/");
  const AgentProject project(ModelApi::Messages, asking_for("string"), {says("ok")});
  project.write("flow.yaml", fmt::format(R"(providers:
  mock: {{ api: anthropic-messages, base_url: "{}{}", key_env: MOCK_KEY }})",
                                         project.model.url(), ending));
  CHECK(project.output() == "ok");
  CHECK(project.model.requests()[0].header("anthropic-version") == "2026-10-21");
}

TEST_CASE("a provider's own headers replace the usual ones") {
  const AgentProject project(ModelApi::Messages, asking_for("string"), {says("ok")});
  project.write("flow.yaml", fmt::format(R"(providers:
  mock:
    api: anthropic-messages
    base_url: "{}"
    headers: {{ Anthropic-Version: "2023-06-01" }}
    header_env: {{ x-api-key: MOCK_KEY }})",
                                         project.model.url()));
  CHECK(project.output() == "ok");
  CHECK(project.model.requests()[0].header("anthropic-version") == "2023-06-01");
  CHECK(project.model.requests()[0].header("authorization").empty());
}

TEST_CASE("the example for trying a live model runs") {
  const MockProvider model(ModelApi::Responses, {calls("stock", R"({"item": "lamp"})"),
                                                 says(R"({"in_stock": 42, "enough": true})")});
  const Sandbox box;
  box.copy("examples/live_model.flow");
  box.write("flow.yaml", model.config("openai"));
  CHECK(box.vm({"run", "live_model.flow"}, {kMockKeyVariable})["status"] == "completed");
  CHECK(model.tool_results() == Names{"42"});
}

}  // namespace
}  // namespace flow::test
