#include "tests/models/mock/mock_provider.h"
#include "tests/support/served.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

/// Each sample's value, by its name and labels.
std::map<std::string, std::string> scrape(const Caller& viewer) {
  const auto answer = viewer.request("GET", "/metrics");
  REQUIRE(answer.status == 200);
  std::map<std::string, std::string> samples;
  for (const auto line : split_lines(answer.body)) {
    if (!line.empty() && !line.starts_with('#'))
      samples[std::string(line.substr(0, line.rfind(' ')))] = line.substr(line.rfind(' ') + 1);
  }
  return samples;
}

}  // namespace

TEST_CASE("runs are counted, whichever process commits them") {
  Served served(R"(flow main() -> int {
    step saved = note(text: "a") approve(by: "editor")
    return 1
  })");
  const auto earlier = served.run();
  served.start();
  const auto viewer = served.caller("viewer", {"--role", "viewer"});
  viewer.post("/flows/main/runs");
  viewer.post("/flows/main/runs");
  served.approve(earlier, served.token("eve", {"--role", "editor"}));
  CHECK(served.caller("plain").request("GET", "/metrics").status == 403);
  CHECK(viewer.request("BREW", "/coffee").status == 404);

  auto samples = scrape(viewer);
  CHECK(samples[R"(flow_runs_started_total{flow="main"})"] == "2");
  CHECK(samples[R"(flow_runs_ended_total{flow="main",status="completed"})"] == "1");
  CHECK(samples[R"(flow_run_duration_seconds_bucket{flow="main",le="3600"})"] == "1");
  CHECK(samples[R"(flow_runs_waiting{kind="approval"})"] == "2");
  CHECK(samples[R"(flow_runs_waiting{kind="timer"})"] == "0");
  CHECK(samples[R"(flow_http_requests_total{route="/api/v1/flows/{name}/runs",)"
                R"(method="POST",status="202"})"] == "2");
  CHECK(samples[R"x(flow_http_requests_total{route="(none)",method="(any)",status="404"})x"] ==
        "1");
  CHECK(std::stod(samples["process_resident_memory_bytes"]) > 1e6);
}

TEST_CASE("calls and tokens are counted, under escaped labels") {
  const MockProvider model(ModelApi::Chat, {says(R"({"n": 1})")});
  const HttpServer shop([](const Received&, Responder& responder) { responder.reply(404, "{}"); });
  Served served(R"(
    agent ask() -> { n: int } { model: "mock/a\"b\\c", prompt: "Count." }
    read action look() -> json via http { connection: "shop", get: "/look" }
    flow main() -> json { step asked = ask()  step found = look()  return found })");
  served.write("flow.yaml",
               model.config() + "\nconnections:\n  shop: { base_url: \"" + shop.url() + "\" }\n");
  served.environment = {kMockKeyVariable};
  served.start();
  const auto viewer = served.caller("viewer", {"--role", "viewer"});
  viewer.post("/flows/main/runs", "{}", {{"Prefer", "wait=60"}});

  auto samples = scrape(viewer);
  CHECK(samples[R"(flow_model_calls_total{model="mock/a\"b\\c",outcome="success"})"] == "1");
  CHECK(samples[R"(flow_model_tokens_total{model="mock/a\"b\\c",direction="input"})"] == "100");
  CHECK(samples[R"(flow_model_tokens_total{model="mock/a\"b\\c",direction="output"})"] == "20");
  CHECK(samples[R"(flow_outside_calls_total{action="look",outcome="error"})"] == "1");
  CHECK(samples[R"(flow_runs_ended_total{flow="main",status="failed"})"] == "1");
}

TEST_CASE("a scrape shows nothing of another workspace") {
  Served ours("flow main() -> int { return 1 }");
  Served theirs("flow main() -> int { return 2 }");
  theirs.write("flow.yaml", "store: .flow/store.db\n");
  ours.start({"--workspace", "theirs=" + theirs.path("flow.yaml").string()});
  theirs.url = ours.url;
  const auto neighbour = theirs.caller("viewer", {"--role", "viewer"});
  CHECK(neighbour.post("/flows/main/runs").json()["output"] == 2);
  CHECK(scrape(neighbour)[R"(flow_runs_started_total{flow="main"})"] == "1");

  CHECK(fetch("POST", ours.url + "/hooks/main/ours", {}, "{}").status == 404);
  CHECK(fetch("POST", ours.url + "/hooks/theirs/main/theirs", {}, "{}").status == 404);
  const auto next_door = neighbour.request("GET", "/metrics").body;
  CHECK(next_door.contains("/hooks/{workspace}"));
  CHECK_FALSE(next_door.contains("/hooks/{name}"));

  const auto text = ours.caller("viewer", {"--role", "viewer"}).request("GET", "/metrics").body;
  CHECK(text.contains("/hooks/{name}"));
  CHECK_FALSE(text.contains("/hooks/{workspace}"));
  CHECK(text.contains("flow_runs_active 0"));
  CHECK_FALSE(text.contains("flow=\"main\""));
  CHECK_FALSE(text.contains("/api/v1/flows"));
}

TEST_CASE("the number of series is bounded") {
  std::string source;
  std::string steps;
  for (int i = 0; i < 1'010; ++i) {
    source += fmt::format("flow part{}() -> int {{ return 1 }}\n", i);
    steps += fmt::format("step done{0} = part{0}()\n", i);
  }
  Served served(source + "flow main() -> int {\n" + steps + "return 1 }");
  served.start();
  const auto viewer = served.caller("viewer", {"--role", "viewer"});
  viewer.post("/flows/main/runs", "{}", {{"Prefer", "wait=60"}});
  CHECK(scrape(viewer)[R"x(flow_runs_started_total{flow="(other)"})x"] == "11");
}

}  // namespace flow::test
