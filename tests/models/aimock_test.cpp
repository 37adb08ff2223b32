// A second opinion: replies that are written by someone else's mock.
#include "tests/models/agent_project.h"

namespace flow::test {
namespace {

constexpr std::string_view kFixtures = R"({"fixtures": [
  {"match": {"userMessage": "lamps", "hasToolResult": false},
   "response": {"reasoning": "I should ask.",
                "toolCalls": [{"name": "jot", "arguments": {"text": "asked"}}]}},
  {"match": {"hasToolResult": true},
   "response": {"content": "{\"total\": 39.98, \"remark\": null}"}},
  {"match": {"userMessage": "Well?"},
   "response": {"error": {"message": "Out of money.", "type": "insufficient_quota"}, "status": 429}}
]})";

Process start_aimock(const Project& project, ModelApi api) {
  project.write("fixtures.json", kFixtures);
  // Its CommonJS build, since the other imports a function that Debian 12's Node 18 lacks.
  const auto program = in_checkout("tests/node/node_modules/@copilotkit/aimock/dist/cli.cjs");
  Process aimock(
      {{"node", program, "-h", "127.0.0.1", "-p", "0", "-f", "fixtures.json", "--strict"},
       project.path()});
  std::string url;
  wait_until([&] {
    const auto said = aimock.output_so_far();
    const auto start = said.find("http://127.0.0.1:");
    const auto end = said.find('\n', start);
    if (end != std::string::npos) url = said.substr(start, end - start);
    return !url.empty();
  });
  project.write(
      "flow.yaml",
      fmt::format(R"(providers: {{ mock: {{ api: {}, base_url: "{}/v1" }} }})", name_of(api), url));
  return aimock;
}

TEST_CASE("a tool loop and a quota error, against aimock") {
  const auto api = EACH_API;
  const Project project(kClerk);
  const auto aimock = start_aimock(project, api);
  const auto run = project.run();
  CAPTURE(api, run);
  CHECK(run["output"] == json(kQuote));
  CHECK(project.notes() == Names{"asked"});

  project.write("main.flow", asking_for("string"));
  const auto refused = project.run();
  CHECK_THAT(refused["error"]["message"].text(), Contains("429: Out of money."));
  CHECK(project.on("show", refused)["usage"]["model_calls"] == 1);
}

}  // namespace
}  // namespace flow::test
