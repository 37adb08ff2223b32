// Flows as MCP tools, over HTTP.
#include "tests/server/mcp_support.h"

namespace flow::test {

TEST_CASE("an mcp trigger is a typed tool") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), GENERATE(Era::Handshake, Era::Modern)};
  const auto tools = bot.tools();
  REQUIRE(column(tools, "name") == Names{"quote", "refund", "run-status"});
  const auto& quote = tools.items()[0];
  CHECK(quote["description"] == "For customers.\n\nPrices an order.");
  CHECK(quote["inputSchema"]["properties"]["units"] ==
        json(R"({"type": "integer", "minimum": 1, "description": "How many."})"));
  CHECK(quote["inputSchema"]["required"] == json(R"(["units"])"));
  CHECK(quote["outputSchema"]["properties"]["output"]["anyOf"].items().size() == 3);

  const auto result = bot.call("quote", R"({"units": 3, "each": 9007199254740993.01})");
  const auto& run = result["structuredContent"];
  CHECK(result["isError"] == false);
  CHECK(to_json(run["output"]) == R"({"total":27021597764222979.03})");
  CHECK(json(text_of(result)) == run);
  CHECK(run["evidence"] == served.url + "/api/v1/runs/" + run["run"].text() + "/timeline");
  CHECK(bot.caller.request("GET", run["evidence"].text().substr(served.url.size())).status == 200);

  const auto failed = bot.call("quote", R"({"units": 13})");
  CHECK(failed["isError"] == true);
  CHECK(failed["structuredContent"]["error"]["code"] == "assertion_failed");
  CHECK(served.stop().code == 0);
  CHECK(served.verifies());
}

TEST_CASE("a tool's annotations say what its flow can reach") {
  Served served(R"(
    read action look() -> json via http { connection: "shop", get: "/" }
    unattended write action wipe() via http { connection: "shop", delete: "/" }
    flow adding() -> int { return 1 }
    flow looking() { step seen = look() }
    flow jotting() { step jotted = jot(text: "x") }
    flow inner() { step wiped = wipe() }
    flow wiping() { step done = inner() }
    trigger a for adding via mcp {}
    trigger b for looking via mcp {}
    trigger c for jotting via mcp {}
    trigger d for wiping via mcp {})");
  served.start();
  const auto tools = McpCaller{served.caller("bot", {"--agent"})}.tools();
  Names hints;
  for (const auto& tool : tools.items()) {
    auto& held = hints.emplace_back(tool["name"].text());
    for (const auto& [name, value] : tool["annotations"].fields())
      held += value.is_true() ? " " + name : "";
  }
  CHECK(hints == Names{"a readOnlyHint", "b openWorldHint readOnlyHint", "c",
                       "d destructiveHint openWorldHint", "run-status readOnlyHint"});
}

TEST_CASE("invalid arguments are refused before a run exists") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"{}", "units"},
           {R"({"units": 0})", "units"},
           {R"({"units": 1, "colour": "red"})", "colour"},
           {R"({"units": 1, "idempotency-key": 7})", "idempotency-key"},
           {R"({"units": 1, "idempotency-key": ""})", "idempotency key"}}) {
    const auto result = bot.call("quote", arguments);
    CHECK(result["isError"] == true);
    CHECK_THAT(text_of(result), Contains(cause));
  }
  CHECK(bot.ask("tools/call", tool_call("quote", "[1]"))["error"]["code"] == -32602);
  CHECK(bot.ask("tools/call", tool_call("hook", "{}"))["error"]["code"] == -32602);
  CHECK(served.statuses().empty());
}

TEST_CASE("a call that outlives its client and the server is found again by its key") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), GENERATE(Era::Handshake, Era::Modern)};
  const auto finance = served.token("finance-1", {"--role", "finance"});
  const auto* arguments = R"({"order": "A-1", "idempotency-key": "k"})";
  const auto first = bot.call("refund", arguments);
  const auto& run = first["structuredContent"];
  CHECK(first["isError"] == false);
  CHECK(run["status"] == "waiting");
  CHECK(column(run["waiting"], "kind") == Names{"approval"});

  served.kill();
  served.start();
  CHECK(bot.call("refund", arguments) == first);
  CHECK(bot.status(run["run"]) == first);
  CHECK_THAT(text_of(bot.call("refund", R"({"order": "B-2", "idempotency-key": "k"})")),
             Contains("idempotency_conflict"));
  served.approve(run, finance);
  CHECK(bot.status(run["run"])["structuredContent"]["output"] == "refunded A-1");
  CHECK(bot.call("refund", arguments) == bot.status(run["run"]));
  CHECK(served.notes() == Names{"A-1"});
}

TEST_CASE("a key's run of an earlier version is not passed off as the new tool's result") {
  Served served(kOtherShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  const auto* arguments = R"({"idempotency-key": "k"})";
  const auto run = bot.call("greet", arguments)["structuredContent"]["run"];
  served.write("main.flow",
               "flow greeting() -> int { return 1 }\n"
               "trigger greet for greeting via mcp {}");
  REQUIRE(served.flowc({"publish", "main.flow"}).code == 0);
  CHECK_THAT(text_of(bot.call("greet", arguments)),
             Contains("earlier_version") && Contains(run.text()));
  CHECK(bot.status(run)["structuredContent"]["output"] == "hello");
}

TEST_CASE("a caller sees only its own runs, and its keys meet nobody else's") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  const McpCaller other{served.caller("other", {"--role", "operator"}), Era::ModernWithTasks};
  const auto* arguments = R"({"order": "A-1", "idempotency-key": "k"})";
  const auto run = bot.call("refund", arguments)["structuredContent"]["run"];
  CHECK_THAT(text_of(other.status(run)), Contains("not_found"));
  for (const auto* method : {"tasks/get", "tasks/update", "tasks/cancel"})
    CHECK(other.task(method, run)["error"]["code"] == -32602);
  CHECK(McpCaller{other.caller, Era::Handshake}.task("tasks/result", run)["error"]["code"] ==
        -32602);
  CHECK(other.call("refund", arguments)["taskId"] != run);
  CHECK(served.statuses() == Names{"waiting", "waiting"});
}

TEST_CASE("an agent cannot approve by saying that a person has") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent", "--role", "finance"}), Era::ModernWithTasks};
  const auto finance = served.token("finance-1", {"--role", "finance"});
  CHECK(bot.call("refund", R"({"order": "A-1", "approved_by": "finance-1"})")["isError"] == true);
  const auto id = bot.call("refund", R"({"order": "A-1"})")["taskId"];
  const auto run = bot.status(id)["structuredContent"];
  const auto claim = json(R"({"action": "accept", "content": {"approved_by": "finance-1"}})");
  const auto responses = Value::record({{first_wait(run), claim}});
  CHECK(bot.ask("tasks/update", Value::record({{"taskId", id}, {"inputResponses", responses}}))
            .find("result") != nullptr);
  CHECK(bot.caller.post("/approvals/" + first_wait(run) + "/decision", R"({"decision": "approve"})")
            .status == 403);
  CHECK(bot.status(id)["structuredContent"] == run);
  CHECK(served.notes().empty());
  CHECK(served.approve(run, finance)["status"] == "completed");
}

TEST_CASE("a publication shows at once, and two may use one trigger name") {
  Served served(kOtherShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  CHECK(column(bot.tools(), "name") == Names{"greet", "run-status"});
  CHECK(bot.call("main--greet")["structuredContent"]["output"] == "hello");
  served.write("other.flow", "flow f() -> int { return 2 }\ntrigger greet for f via mcp {}");
  REQUIRE(served.flowc({"publish", "other.flow"}).code == 0);
  CHECK(column(bot.tools(), "name") == Names{"main--greet", "other--greet", "run-status"});
  CHECK(bot.call("other--greet")["structuredContent"]["output"] == 2);
  CHECK_THAT(bot.ask("tools/call", tool_call("greet", "{}"))["error"]["message"].text(),
             Contains("`main--greet` and `other--greet`"));
}

TEST_CASE("a tool that is switched off is neither listed nor callable, and keeps its name") {
  Served served(kOtherShop);
  REQUIRE(served.flowc({"publish", "main.flow", "--name", "other"}).code == 0);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  REQUIRE(served.flowvm({"trigger", "disable", "main/greet"}).code == 0);
  CHECK(column(bot.tools(), "name") == Names{"other--greet", "run-status"});
  for (const auto* name : {"greet", "main--greet"})
    CHECK(bot.ask("tools/call", tool_call(name, "{}"))["error"]["code"] == -32602);
  CHECK(served.statuses().empty());
  REQUIRE(served.flowvm({"trigger", "enable", "main/greet"}).code == 0);
  CHECK(bot.call("main--greet")["structuredContent"]["output"] == "hello");
}

TEST_CASE("a result names only the first of many waits, and says so") {
  Served served(R"(
    flow many(texts: [string]) {
      for text in texts limit 50 parallel 50 { step kept = note(text: text) approve() }
    }
    trigger ask for many via mcp {})");
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  const auto result = bot.call("ask", to_json(Value::record({{"texts", Names(50, "x")}})));
  CHECK(result["structuredContent"]["waiting"].items().size() == 20);
  CHECK_THAT(result["content"].items().back()["text"].text(), Contains("50 waits"));
}

TEST_CASE("a message that is not MCP is refused, and the server goes on") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"})};
  const auto refusal = [](const Answered& answer) {
    return fmt::format("{} {}", answer.status, answer.json()["error"]["code"].integer());
  };
  const auto send = [&](const std::string& body) {
    return bot.caller.request("POST", "/mcp", body);
  };
  CHECK(fetch("POST", served.url + "/mcp", {}, "{}").status == 401);
  CHECK(bot.caller.request("GET", "/mcp").status == 405);
  CHECK(refusal(send("{")) == "400 -32700");
  CHECK(refusal(send(std::string(100'000, '['))) == "400 -32700");
  CHECK(refusal(send("[]")) == "400 -32600");
  CHECK(refusal(send(R"({"jsonrpc": "2.0", "id": null, "method": "ping"})")) == "400 -32600");
  CHECK(refusal(send(R"({"jsonrpc": "2.0", "id": 1, "method": "approve"})")) == "200 -32601");
  CHECK(send(R"({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "quote",
                 "arguments": {"units": 1}}})")
            .status == 202);
  const auto call = tool_call("quote", R"({"units": 1})");
  CHECK(refusal(bot.post("tools/call", call, {{"Mcp-Name", "refund"}})) == "400 -32020");
  CHECK(refusal(McpCaller{bot.caller, Era::Handshake}.post(
            "tools/call", call, {{"MCP-Protocol-Version", "2020-01-01"}})) == "400 -32022");
  CHECK(served.statuses().empty());
  CHECK(bot.post("tools/call", call, {{"Mcp-Name", "=?base64?cXVvdGU=?="}}).status == 200);
}

TEST_CASE("a handshake agrees on a revision that has one") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), Era::Handshake};
  const auto agreed = [&](const char* wanted) {
    return bot.ask("initialize",
                   Value::record({{"protocolVersion", wanted}}))["result"]["protocolVersion"];
  };
  CHECK(agreed("2025-06-18") == "2025-06-18");
  CHECK(agreed("2024-11-05") == "2025-11-25");
  CHECK(agreed("2026-07-28") == "2025-11-25");
}

}  // namespace flow::test
