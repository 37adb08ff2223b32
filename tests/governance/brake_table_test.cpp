// Each row of `flowvm brake classes`, against real failures.
#include "tests/lsp/editor/editor.h"
#include "tests/mcp/mock_server.h"
#include "tests/models/agent_project.h"

namespace flow::test {
namespace {

/// `expected` is the code that each run ends with.
void check_never_brakes(const Project& project, std::string_view expected, bool reject = false) {
  for (int count = 0; count < 6; ++count) {
    auto run = project.run();
    if (reject) run = project.vm({"reject", first_wait(run)});
    REQUIRE(error_code(run) == expected);
  }
  CHECK(project.vm({"brake", "list"}) == List());
}

void check_brakes(const Project& project, std::string_view fault_class) {
  for (int count = 0; count < 3; ++count) REQUIRE(project.run()["status"] == "failed");
  const auto refusal = project.run();
  CHECK(error_code(refusal) == "brake_engaged");
  CHECK_THAT(refusal["error"]["message"].text(), Contains(std::string(fault_class)));
  CHECK_THAT(project.flowvm({"brake", "classes"}).out, Contains(std::string(fault_class)));
  CHECK(project.verifies());
}

std::string fetching(std::string_view request, std::string_view clauses = "") {
  return fmt::format(R"(
    read action fetch(id: string) -> json via http {{ connection: "shop", {} }}
    flow main(id: string = "7") {{ step found = fetch(id: id) {} }})",
                     request, clauses);
}

void connect(const Project& project, const HttpServer& server) {
  project.write("flow.yaml",
                fmt::format("connections: {{ shop: {{ base_url: \"{}\" }} }}", server.url()));
}

HttpServer::Handler answering(int status) {
  return [status](const Received&, Responder& client) { client.reply(status, "{}"); };
}

std::string disabled_in(std::string_view flow) {
  return fmt::format(R"(
    unattended write action file() via store {{ collection: "files", write_enabled: false }}
    flow {}() {{ step filed = file() }})",
                     flow);
}

}  // namespace

TEST_CASE("405, 410 and 501 count, until the address changes") {
  const HttpServer server(answering(GENERATE(405, 410, 501)));
  const Project project(fetching(R"(get: "/stock")"));
  connect(project, server);
  check_brakes(project, "method_unsupported");
  const HttpServer mended(answering(200));
  connect(project, mended);
  CHECK(project.run()["status"] == "completed");
  connect(project, server);
  CHECK(error_code(project.run()) == "brake_engaged");
}

TEST_CASE("they never count where the request names run data, or the flow handles them") {
  const HttpServer server(answering(410));
  const bool handled = GENERATE(false, true);
  for (const auto* request : {R"(get: "/orders/${id}")", R"(get: "/orders", query: { id })"}) {
    const Project project(handled ? fetching(R"(get: "/stock")", R"(on error { fail "gone" })")
                                  : fetching(request));
    connect(project, server);
    check_never_brakes(project, handled ? "flow_failed" : "http_error");
  }
}

TEST_CASE("429, 5xx, bad credentials and other statuses never count") {
  const auto [status, code] = GENERATE(table<int, std::string>({{429, "rate_limited"},
                                                                {500, "service_unavailable"},
                                                                {503, "service_unavailable"},
                                                                {401, "http_error"},
                                                                {403, "http_error"},
                                                                {404, "http_error"},
                                                                {400, "http_error"}}));
  const HttpServer server(answering(status));
  const Project project(fetching(R"(get: "/stock")"));
  connect(project, server);
  check_never_brakes(project, code);
}

TEST_CASE("time-outs and lost connections never count") {
  const bool hangs = GENERATE(true, false);
  const HttpServer server([hangs](const Received&, Responder& client) {
    if (hangs) client.hang();
  });
  const Project project(fetching(R"(get: "/stock")", hangs ? "timeout 30ms" : ""));
  connect(project, server);
  check_never_brakes(project, hangs ? "timeout" : "connection_failed");
}

TEST_CASE("a missing credential, or input that fails its type, never counts") {
  AgentProject project(ModelApi::Chat, asking_for("int"), {says("{}")});
  project.environment.clear();
  for (int count = 0; count < 6; ++count) {
    CHECK(project.on("cancel", project.run())["status"] == "cancelled");
    CHECK(error_code(project.run(R"({"unknown": 1})")) == "invalid_input");
  }
  CHECK(project.vm({"brake", "list"}) == List());
}

TEST_CASE("assertions, rejections, bad arguments and unmet contracts never count") {
  check_never_brakes(Project(R"(flow main(n: int = 0) { assert n > 0, "too few" })"),
                     "assertion_failed");
  check_never_brakes(Project(R"(flow main() { step noted = note(text: "x") approve() })"),
                     "approval_rejected", true);
  check_never_brakes(Project(R"(
    action half(n: int(min: 1)) -> number = n / 2
    flow main(n: int = 0) { step halved = half(n: n) })"),
                     "invalid_arguments");
  check_never_brakes(Project(R"(
    flow main(n: int = 0) { if n > 0 { step jotted = jot(text: "x") } }
    contract kept for main { promise "It is noted" by effect at jotted })"),
                     "completion_unevidenced");
}

TEST_CASE("a model's refusal, truncation or invalid output never counts") {
  const auto api = EACH_API;
  const auto source = asking_for("{ n: int }");
  check_never_brakes(AgentProject(api, source, {refuses("no")}), "model_refused");
  check_never_brakes(AgentProject(api, source, {Move{.text = "{", .ending = Move::Ending::CutOff}}),
                     "model_truncated");
  check_never_brakes(AgentProject(api, source, {says("[]")}), "invalid_output");
}

TEST_CASE("an unknown model and a rejected schema count, unless the key is to blame") {
  const std::string unknown = R"({"error": {"code": "model_not_found", "message": "no"}})";
  const auto source = asking_for("{ n: int }");
  check_brakes(AgentProject(ModelApi::Chat, source, {responds(404, unknown)}), "model_unknown");
  check_brakes(AgentProject(ModelApi::Chat, source,
                            {responds(400, R"({"error": {"code": "invalid_json_schema"}})")}),
               "schema_rejected");
  check_never_brakes(AgentProject(ModelApi::Chat, source, {responds(403, unknown)}),
                     "model_not_found");
}

TEST_CASE("a judge's unknown model is no outage: it ends the run, keeps its writes, and counts") {
  const AgentProject project(ModelApi::Chat, R"(
    agent referee() -> json { model: "mock/gone", prompt: "Judge." }
    flow main() { step jotted = jot(text: "x") }
    contract kept for main { judge: referee, promise "It is noted" by effect at jotted })",
                             {responds(404, R"({"error": {"code": "model_not_found"}})")});
  check_brakes(project, "model_unknown");
  CHECK(project.notes().size() == 3);
}

TEST_CASE("a tool that is gone or has changed counts") {
  const auto [tool, fault] =
      GENERATE(table<std::string, std::string>({{"other", "tool_gone"}, {"look", "tool_changed"}}));
  const Value listed = json(R"({"inputSchema": {"type": "object"}})").with({{"name", tool}});
  const HttpServer server([&](const Received& request, Responder& client) {
    client.reply(200, to_json(MockServer{std::string(kModern), {listed}}.answer(request.json())));
  });
  const Project project(R"(
    read action look() -> json via mcp { connection: "shop", tool: "look", schema: "0123456789abcdef", harmless: "It looks" }
    flow main() { step seen = look() })");
  connect(project, server);
  check_brakes(project, fault);
}

TEST_CASE(
    "a principle needs three flows, advises at publish time and in the editor, and never refuses") {
  Editor editor;
  const auto& box = editor.box;
  box.write("new.flow", disabled_in("main"));
  const auto advice = [&] { return box.flowc({"publish", "new.flow", "--json"}).json()["advice"]; };
  for (const auto* flow : {"first", "first", "second", "third"}) {
    CHECK(advice() == List());
    box.write("old.flow", disabled_in(flow));
    box.vm({"run", "old.flow"});
  }
  CHECK(box.vm({"brake", "principles"}).items().at(0)["flows"] == 3);
  CHECK(advice().items().at(0)["steps"] == json(R"(["main.filed"])"));
  const auto published = box.flowc({"publish", "new.flow", "--name", "other"});
  CHECK(published.code == 0);
  CHECK_THAT(published.out, Contains("Published other@1") && Contains("Advice on `file`"));

  CHECK(each_text(editor.open("new.flow", disabled_in("main")), "code") ==
        Names{"W0002", "write_disabled"});
  CHECK(editor.open("fine.flow", "flow main() {}").empty());
}

}  // namespace flow::test
