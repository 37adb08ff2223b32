// The patches that answer what a service did.
#include <atomic>

#include "tests/governance/repair_support.h"
#include "tests/mcp/mock_server.h"
#include "tests/support/http_server.h"

namespace flow::test {
namespace {

class Fetching : public Project {
 public:
  Fetching(const HttpServer& server, std::string_view clauses)
      : Project(fmt::format(R"(
    read action fetch() -> int via http {{ connection: "shop", get: "/n" }}
    flow main() {{
      let all = for n in [1] limit 1 {{
        step got = fetch(){} // once
        yield got
      }}
    }})",
                            clauses)) {
    write("flow.yaml", fmt::format("connections: {{shop: {{base_url: '{}'}}}}", server.url()));
  }
};

std::string verdict_of(const Project& project, const Value& proposed) {
  REQUIRE(project.vm(deciding("apply", proposed))["state"] == "applied");
  return project.vm({"repair", "prove", proposed["id"].text()})["proof"]["verdict"].text();
}

}  // namespace

TEST_CASE("retries are raised in the clause that is there, or in a new one") {
  const auto [before, after] = GENERATE(table<std::string, std::string>(
      {{"", " retry(attempts: 2, backoff: 500ms)"},
       {" retry(backoff: 1ms)", " retry(attempts: 4, backoff: 1ms)"},
       {R"( retry(attempts: 1, backoff: 1ms, on: ["timeout"]))",
        R"( retry(attempts: 2, backoff: 1ms, on: ["timeout", "service_unavailable"]))"}}));
  std::atomic<int> failures = 100;
  const HttpServer server(
      [&](const Received&, Responder& out) { out.reply(failures-- > 0 ? 503 : 200, "7"); });
  const Fetching project(server, before);
  project.run();
  const auto proposed = project.vm({"repair", "propose", "last"});
  CHECK(proposed["diagnosis"]["class"] == "provider_failure");
  CHECK_THAT(proposed["proposal"]["diff"].text(),
             Contains("+        step got = fetch()" + after + " // once\n"));
  failures = 1;
  CHECK(verdict_of(project, proposed) == "proven");
}

TEST_CASE("a proof that meets the same fault refutes the patch") {
  const HttpServer server([](const Received&, Responder& out) { out.reply(503, "{}"); });
  const Fetching project(server, " retry(attempts: 2, backoff: 1ms)");
  const auto id = project.run()["run"].text();
  for (const auto* bad : {"2", "101", "many", "3) approve(by: \"x\""})
    CHECK(error_code(project.vm({"repair", "propose", id, "--to", bad})) == "invalid_input");
  CHECK(error_code(project.vm({"repair", "propose", id, "--kind", "enable_write"})) == "no_repair");
  const auto proposed = project.vm({"repair", "propose", id, "--to", "5"});
  CHECK(error_code(project.vm({"repair", "propose", id, "--to", "6"})) == "repair_conflict");
  CHECK(verdict_of(project, proposed) == "refuted");
  CHECK(project.flowvm({"repair", "prove", id}).code == 1);
  CHECK(server.requests().size() == 2 + 5);
}

TEST_CASE("a time-out is raised") {
  std::atomic<bool> slow = true;
  const HttpServer server(
      [&](const Received&, Responder& out) { slow ? out.hang() : out.reply(200, "7"); });
  const Fetching project(server, " timeout 50ms");
  project.run();
  const auto proposed = project.vm({"repair", "propose", "last", "--to", "2m"});
  CHECK(proposed["kinds"].texts() == Names{"raise_timeout", "raise_retries"});
  CHECK_THAT(proposed["proposal"]["diff"].text(), Contains("fetch() timeout 2m // once"));
  slow = false;
  CHECK(verdict_of(project, proposed) == "proven");
}

TEST_CASE("a drifted tool is pinned as `flowc import` would pin it") {
  MockServer mock{std::string(kModern),
                  {json(R"({"name": "act", "inputSchema": {"type": "object"}})")}};
  const HttpServer server([&](const Received& request, Responder& out) {
    out.reply(200, to_json(mock.answer(request.json())));
  });
  const Project project(R"(
    read action look() -> string via mcp {
      connection: "tools", tool: "act", harmless: "it is a mock", schema: "sha256:00",
    }
    flow main() { step seen = look() })");
  project.write("flow.yaml",
                fmt::format("connections: {{tools: {{base_url: '{}/mcp'}}}}", server.url()));
  REQUIRE(project.run()["error"]["code"] == "tool_changed");
  const auto proposed = project.vm({"repair", "propose", "last"});
  const auto imported = project.flowc({"import", "tools"}).out;
  CHECK_THAT(proposed["proposal"]["diff"].text(),
             Contains(imported.substr(imported.find("schema: \"sha256:"), 81)));
  CHECK(verdict_of(project, proposed) == "proven");
  CHECK(project.verifies());
}

}  // namespace flow::test
