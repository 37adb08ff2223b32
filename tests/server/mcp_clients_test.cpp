// The official MCP clients.
#include "tests/server/mcp_support.h"

namespace flow::test {

TEST_CASE("the SDK's client lists and calls flows, and hears of new ones") {
  const std::string era = GENERATE("legacy", "modern");
  const bool over_http = GENERATE(true, false);
  CAPTURE(era, over_http);
  Served served(kShop);
  served.write("other.flow", kOtherShop);
  if (over_http) served.start();
  auto environment = served.token("bot", {"--agent", "--role", "publisher"});
  environment.push_back("FLOWC=" + program_path("flowc"));
  const auto target = over_http ? served.url + "/mcp" : program_path("flowvm");
  const auto seen = start_node(served, {"sdk_client.mjs", era, target}, environment).wait().json();

  CHECK(seen["revision"] == (era == "modern" ? "2026-07-28" : "2025-11-25"));
  CHECK(seen["tools"].texts() == Names{"quote", "refund", "run-status"});
  CHECK(seen["completed"]["structuredContent"]["output"] == json(R"({"total": 0.2})"));
  CHECK(seen["declined"]["structuredContent"]["outcome"] == "too_many");
  CHECK(seen["failed"]["isError"] == true);
  CHECK_THAT(text_of(seen["refused"]), Contains("invalid_input"));
  CHECK(seen["waiting"]["structuredContent"]["status"] == "waiting");
  CHECK(seen["status"] == seen["waiting"]);
  CHECK_THAT(to_json(seen["later"]), Contains("greet"));
}

TEST_CASE("the SDK's client follows a 2025-11-25 task through its approval") {
  Served served(kShop);
  served.start();
  const auto finance = served.token("finance-1", {"--role", "finance"});
  auto client =
      start_node(served, {"sdk_tasks.mjs", served.url + "/mcp"}, served.token("bot", {"--agent"}));
  served.approve(served.vm({"resume", served.root_once_waiting(1)["run"].text()}), finance);
  const auto finished = client.wait();
  INFO(finished.err);
  const auto messages = messages_in(finished.out);
  REQUIRE(!messages.empty());
  CHECK(messages.front()["type"] == "taskCreated");
  CHECK(messages.back()["result"]["structuredContent"]["output"] == "refunded A-1");
}

TEST_CASE("the Inspector lists and calls a flow") {
  const std::string era = GENERATE("legacy", "modern");
  const bool over_http = GENERATE(true, false);
  CAPTURE(era, over_http);
  Served served(kShop);
  if (over_http) served.start();
  const auto token = served.caller("bot", {"--agent"}).token;
  const auto inspect = [&](const Names& request) {
    Names arguments{"node_modules/.bin/mcp-inspector", "--cli"};
    for (const auto& more :
         {over_http ? Names{served.url + "/mcp", "--header", "Authorization: Bearer " + token}
                    : Names{program_path("flowvm"), "mcp", "-e", "FLOW_TOKEN=" + token},
          Names{"--protocol-era", era, "--stored-auth-only", "--connect-timeout", "0"}, request})
      arguments.insert(arguments.end(), more.begin(), more.end());
    const auto finished = start_node(served, arguments, {}).wait();
    INFO(finished.err);
    CHECK(finished.code == 0);
    return finished.json();
  };
  CHECK(column(inspect({"--method", "tools/list", "--strict"})["tools"], "name") ==
        Names{"quote", "refund", "run-status"});
  CHECK(inspect({"--method", "tools/call", "--tool-name", "quote", "--tool-arg",
                 "units=2"})["structuredContent"]["output"] == json(R"({"total": 0.2})"));
}

}  // namespace flow::test
