// Runs as MCP tasks, and requests that stay open.
#include "tests/server/mcp_support.h"
#include "tests/support/raw_connection.h"

namespace flow::test {
namespace {

Value as_task(const McpCaller& bot, const std::string& tool, std::string_view arguments) {
  return bot.ask("tools/call", tool_call(tool, arguments).with({{"task", Value::record({})}}));
}

}  // namespace

TEST_CASE("a client with the tasks extension follows a task across a restart") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), Era::ModernWithTasks};
  const auto task = bot.call("refund", R"({"order": "A-1"})");
  const auto& id = task["taskId"];
  CHECK(task["resultType"] == "task");
  CHECK(task["status"] == "working");
  CHECK(McpCaller{bot.caller}.task("tasks/get", id)["error"]["code"] == -32021);
  const auto run = bot.status(id)["structuredContent"];

  served.kill();
  served.start();
  const auto waiting = bot.task("tasks/get", id)["result"];
  CHECK(waiting["createdAt"] == task["createdAt"]);
  CHECK_THAT(waiting["statusMessage"].text(),
             Contains(first_wait(run)) && Contains(run["evidence"].text()));
  served.vm({"reject", first_wait(run)}, served.token("finance-1", {"--role", "finance"}));
  const auto ended = bot.task("tasks/get", id)["result"];
  CHECK(ended["status"] == "completed");
  CHECK(ended["result"]["isError"] == true);
  CHECK(ended["result"] == bot.status(id));
}

TEST_CASE("cancelling a task cancels its run") {
  Served served(kShop);
  served.start();
  const bool is_modern = GENERATE(true, false);
  const McpCaller bot{served.caller("bot", {"--agent"}),
                      is_modern ? Era::ModernWithTasks : Era::Handshake};
  const auto made = as_task(bot, "refund", R"({"order": "A-1"})")["result"];
  const auto& id = (is_modern ? made : made["task"])["taskId"];
  CHECK(bot.task("tasks/cancel", id)["result"]["status"] == (is_modern ? Value() : "cancelled"));
  CHECK(bot.task("tasks/get", id)["result"]["status"] == "cancelled");
  CHECK(bot.status(id)["structuredContent"]["status"] == "cancelled");
  CHECK(bot.task("tasks/cancel", id)["error"]["code"] == (is_modern ? Value() : -32602));
}

TEST_CASE("a task of 2025-11-25 fails with its run, and needs a run to be one") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), Era::Handshake};
  CHECK(as_task(bot, "quote", "{}")["error"]["code"] == -32602);
  CHECK(as_task(bot, "run-status", R"({"run": "r"})")["error"]["code"] == -32601);
  const auto id = as_task(bot, "quote", R"({"units": 13})")["result"]["task"]["taskId"];
  const auto result = bot.task("tasks/result", id)["result"];
  CHECK(result["isError"] == true);
  CHECK(result["_meta"]["io.modelcontextprotocol/related-task"]["taskId"] == id);
  CHECK(bot.task("tasks/get", id)["result"]["status"] == "failed");
}

TEST_CASE("tasks/result stays open until the run ends, its token goes, or the server does") {
  Served served(kShop);
  served.start();
  const McpCaller bot{served.caller("bot", {"--agent"}), Era::Handshake};
  const auto id = as_task(bot, "refund", R"({"order": "A-1"})")["result"]["task"]["taskId"];
  const auto body =
      to_json(mcp_message(Era::Handshake, 1, "tasks/result", Value::record({{"taskId", id}})));
  RawConnection open(served.url);
  open.send(
      fmt::format("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
                  "{}\r\nContent-Length: {}\r\n\r\n{}",
                  bot.caller.token, body.size(), body));
  REQUIRE_THAT(open.read_until(":\n\n"), Contains("text/event-stream"));

  SECTION("the run ends") {
    served.approve(bot.status(id)["structuredContent"], served.token("f", {"--role", "finance"}));
    CHECK_THAT(open.read_until("}\n\n"), Contains("refunded A-1"));
  }
  SECTION("the token is revoked") {
    served.vm({"token", "revoke", "bot"});
    CHECK_THAT(open.read_until("}\n\n"), Contains("revoked"));
  }
  SECTION("the server stops") {
    CHECK(served.stop().code == 0);
    CHECK_THAT(open.read_until("}\n\n"), !Contains("\"result\""));
    CHECK(served.statuses() == Names{"waiting"});
  }
}

}  // namespace flow::test
