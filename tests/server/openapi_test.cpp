// The route table, as /openapi.json shows it.
#include <set>

#include "tests/support/served.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

struct Described : Served {
  Described() : Served("flow main() {}") {
    start();
    document = caller("reader").request("GET", "/openapi.json").json();
  }

  /// "GET /runs"
  [[nodiscard]] Value operation(std::string_view route) const {
    const auto parts = split(route, " ");
    return document["paths"][fmt::format("/api/v1{}", parts[1])][to_lower(parts[0])];
  }

  Value document;
};

Names roles_of(const Value& operation) {
  Names roles;
  for (const auto& requirement : operation["security"].items())
    std::ranges::copy(requirement["token"].texts(), std::back_inserter(roles));
  return roles;
}

std::string filled(std::string path) {
  std::erase_if(path, [](char each) { return each == '{' || each == '}'; });
  return path;
}

/// Follows `--help` down to the commands that have none beneath them.
void gather_commands(const Sandbox& box, const Names& command, Names& found) {
  auto arguments = command;
  arguments.emplace_back("--help");
  const auto help = box.flowvm(arguments).out;
  const auto sections = split(help, "Subcommands:");
  if (sections.size() == 1) return found.push_back(join(command, " "));
  for (const auto line : split_lines(sections[1])) {
    if (!line.starts_with("  ") || line.starts_with("   ")) continue;
    auto inner = command;
    inner.emplace_back(split(trim(line), " ").front());
    gather_commands(box, inner, found);
  }
}

struct Counterpart {
  std::string route;
  std::string role;  // The weakest that will do; none for any token.
};

const std::map<std::string, Counterpart> kCounterparts{
    {"run", {"POST /flows/{name}/runs", ""}},
    {"approve", {"POST /approvals/{id}/decision", ""}},
    {"reject", {"POST /approvals/{id}/decision", ""}},
    {"resolve", {"POST /approvals/{id}/resolution", ""}},
    {"signal", {"POST /runs/{run}/signals/{signal}", ""}},
    {"resume", {"POST /runs/{run}/resume", ""}},
    {"cancel", {"POST /runs/{run}/cancel", ""}},
    {"rerun", {"POST /runs/{run}/rerun", ""}},
    {"runs", {"GET /runs", ""}},
    {"show", {"GET /runs/{run}/timeline", ""}},
    {"approvals", {"GET /approvals", ""}},
    {"batch", {"POST /flows/{name}/batches", ""}},
    {"screenshots", {"GET /runs/{run}/screenshots/{hash}", ""}},
    {"records", {"GET /records/{collection}", "viewer"}},
    {"versions", {"GET /versions", "viewer"}},
    {"verify", {"POST /verify", "viewer"}},
    {"export", {"GET /runs/{run}/pack", "viewer"}},
    {"replay", {"GET /runs/{run}/replay", "viewer"}},
    {"key rotate", {"POST /key/rotate", "operator"}},
    {"checkpoint", {"GET /checkpoint", "viewer"}},
    {"knowledge add", {"POST /knowledge/sources/{source}/versions", "publisher"}},
    {"knowledge list", {"GET /knowledge/sources", "viewer"}},
    {"knowledge read", {"GET /knowledge/sources/{source}", "viewer"}},
    {"knowledge search", {"GET /knowledge/search", "viewer"}},
    {"memory events", {"GET /runs/{run}/citable", "viewer"}},
    {"memory propose", {"POST /memories", "operator"}},
    {"memory distil", {"POST /memories/distil", "operator"}},
    {"memory qualify", {"POST /memories/{id}/qualify", "operator"}},
    {"memory promote", {"POST /memories/{id}/promote", "operator"}},
    {"memory reject", {"POST /memories/{id}/reject", "operator"}},
    {"memory retire", {"POST /memories/{id}/retire", "operator"}},
    {"memory list", {"GET /memories", "viewer"}},
    {"memory show", {"GET /memories/{id}", "viewer"}},
    {"forge distil", {"POST /skills/distil", "operator"}},
    {"forge qualify", {"POST /skills/{id}/qualify", "operator"}},
    {"forge promote", {"POST /skills/{id}/promote", "operator"}},
    {"forge reject", {"POST /skills/{id}/reject", "operator"}},
    {"forge export", {"GET /skills/{id}/module", "viewer"}},
    {"forge list", {"GET /skills", "viewer"}},
    {"forge show", {"GET /skills/{id}", "viewer"}},
    {"brake list", {"GET /brakes", "viewer"}},
    {"brake show", {"GET /brakes/{target}", "viewer"}},
    {"brake stop", {"POST /brakes/{target}/stop", "operator"}},
    {"brake release", {"POST /brakes/{target}/release", "operator"}},
    {"brake classes", {"GET /fault-classes", "viewer"}},
    {"brake principles", {"GET /principles", "viewer"}},
    {"repair diagnose", {"POST /repairs/{run}/diagnose", "operator"}},
    {"repair propose", {"POST /repairs/{run}/propose", "operator"}},
    {"repair apply", {"POST /repairs/{run}/apply", "operator"}},
    {"repair reject", {"POST /repairs/{run}/reject", "operator"}},
    {"repair prove", {"POST /repairs/{run}/prove", "operator"}},
    {"repair export", {"GET /repairs/{run}/bundle", "viewer"}},
    {"repair show", {"GET /repairs/{run}", "viewer"}},
    {"repair list", {"GET /repairs", "viewer"}},
    {"repair moves", {"GET /moves", "viewer"}},
    {"compare run", {"POST /comparisons", "operator"}},
    {"compare resume", {"POST /comparisons/{id}/resume", "operator"}},
    {"compare show", {"GET /comparisons/{id}", "viewer"}},
    {"compare list", {"GET /comparisons", "viewer"}},
    {"erase", {"POST /erasures", "operator"}},
    {"backup", {"POST /backup", "operator"}},
    {"release", {"POST /release", "operator"}},
    {"reindex", {"POST /reindex", "operator"}},
    {"trigger list", {"GET /triggers", "viewer"}},
    {"trigger show", {"GET /triggers/{name}/{trigger}", "viewer"}},
    {"trigger enable", {"POST /triggers/{name}/{trigger}/enable", "operator"}},
    {"trigger disable", {"POST /triggers/{name}/{trigger}/disable", "operator"}},
    {"token create", {"POST /tokens", "operator"}},
    {"token list", {"GET /tokens", "operator"}},
    {"token revoke", {"DELETE /tokens/{name}", "operator"}}};

}  // namespace

TEST_CASE("every route refuses a missing token, and each role that is too weak") {
  const Described served;
  std::map<std::string, Caller> callers;
  for (const std::string role : {"finance", "viewer", "publisher", "operator"})
    callers[role] = served.caller(role, {"--role", role});
  std::size_t refusals = 0;
  for (const auto& [path, methods] : served.document["paths"].fields()) {
    for (const auto& [method, operation] : methods.fields()) {
      INFO(method << " " << path);
      const bool is_open = path == "/healthz" || path == "/" || path.starts_with("/console.") ||
                           path.contains("hooks/");
      CHECK(operation["security"].items().empty() == is_open);
      if (is_open) continue;
      CHECK(fetch(to_upper(method), served.url + filled(path)).status == 401);
      const auto roles = roles_of(operation);
      for (const auto& [role, caller] : callers) {
        if (roles.empty() || std::ranges::count(roles, role) > 0) continue;
        CHECK(caller.request(to_upper(method), filled(path)).status == 403);
        ++refusals;
      }
    }
  }
  CHECK(refusals > 100);
}

TEST_CASE("no GET changes the store, or fails on what it is given") {
  const Described served;
  const auto boss = served.caller("boss", {"--role", "operator"});
  const auto run = boss.post("/flows/main/runs").json()["run"].text();
  const auto before = boss.get("/checkpoint").json()["size"];
  REQUIRE(before.is_number());
  for (const auto& [path, methods] : served.document["paths"].fields()) {
    if (methods["get"].is_null()) continue;
    for (const auto& subject : Names{"main", run, "..%2Fmain.flow", "-"}) {
      std::string target;
      for (const auto segment : split(std::string_view(path).substr(1), "/"))
        target += "/" + (segment.starts_with('{') ? subject : std::string(segment));
      const auto answer = boss.request("GET", target);
      INFO(target << answer.body);
      CHECK((answer.status >= 200 && answer.status < 500));
    }
  }
  CHECK(boss.get("/checkpoint").json()["size"] == before);
}

TEST_CASE("each command has its route, or a reason to have none") {
  const std::map<std::string, std::string> without{{"move", "servers are stopped for it"},
                                                   {"serve", "it is the server"},
                                                   {"mcp", "it is a transport, as /mcp is"},
                                                   {"completions", "it is for a shell"}};
  const Described served;
  Names commands;
  gather_commands(served, {}, commands);
  for (const auto& [command, counterpart] : kCounterparts) {
    INFO(command);
    CHECK(std::ranges::count(commands, command) == 1);
    const auto operation = served.operation(counterpart.route);
    CHECK(!operation.is_null());
    const auto roles = roles_of(operation);
    CHECK((roles.empty() ? "" : roles.front()) == counterpart.role);
  }
  for (const auto& command : commands) {
    INFO(command);
    CHECK((kCounterparts.contains(command) || without.contains(command)));
  }
}

TEST_CASE("the document has each route's parameters, body and answer") {
  const Described served;
  const auto start = served.operation("POST /flows/{name}/runs");
  CHECK(column(start["parameters"], "$ref") == Names{"", "", "#/components/parameters/Prefer",
                                                     "#/components/parameters/ModelKey",
                                                     "#/components/parameters/IdempotencyKey"});
  const auto stop = served.operation("POST /brakes/{target}/stop");
  CHECK(stop["requestBody"]["content"]["application/json"]["schema"]["required"].texts() ==
        Names{"reason"});

  Names members;
  const auto run = served.caller("service").post("/flows/main/runs").json();
  for (const auto& field : run.fields()) members.push_back(field.name);
  CHECK(sorted(served.document["components"]["schemas"]["Run"]["required"].texts()) == members);

  std::set<std::string> ids;
  for (const auto& path : served.document["paths"].fields()) {
    for (const auto& method : path.value.fields())
      CHECK(ids.insert(method.value["operationId"].text()).second);
  }
}

}  // namespace flow::test
