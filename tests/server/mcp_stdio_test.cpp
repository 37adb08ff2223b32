// `flowvm mcp`
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "tests/server/mcp_support.h"

namespace flow::test {
namespace {

std::string line(Era era, const Value& id, const std::string& method, const Value& params) {
  return to_json(mcp_message(era, id, method, params)) + "\n";
}

std::string call_line(const Value& id, const std::string& tool, std::string_view arguments) {
  return line(Era::Modern, id, "tools/call", tool_call(tool, arguments));
}

Finished converse(const Project& project, const Names& environment, std::string input) {
  return Process({{program_path("flowvm"), "mcp"}, project.path(), environment, std::move(input)})
      .wait();
}

/// `flowvm mcp`, with an input that stays open.
class Talk {
 public:
  Talk(const Project& project, const Names& environment)
      : made_(mkfifo(project.path("input").c_str(), S_IRWXU) == 0),
        process_({{"sh", "-c", R"(exec "$0" mcp --url https://flows.example.com < input)",
                   program_path("flowvm")},
                  project.path(),
                  environment}),
        input_(project.path("input")) {
    REQUIRE(made_);
  }

  void say(const std::string& lines) { input_ << lines << std::flush; }
  /// Waits for the nth message, from 1.
  [[nodiscard]] Value heard(std::size_t number) const {
    std::string output;
    wait_until([&] {
      output = process_.output_so_far();
      return output.ends_with('\n') && messages_in(output).size() >= number;
    });
    return messages_in(output)[number - 1];
  }
  Finished end() {
    input_.close();
    return process_.wait();
  }
  Finished terminate() {
    ::kill(process_.id(), SIGTERM);
    return process_.wait();
  }

 private:
  bool made_;
  Process process_;
  std::ofstream input_;
};

constexpr std::string_view kNap = R"(
  flow napping() -> string {
    sleep 1s
    step jotted = jot(text: "awake")
    return "rested"
  }
  trigger nap for napping via mcp {}
)";

}  // namespace

TEST_CASE("flowvm mcp serves nobody without a valid token") {
  const Served served(kShop);
  const auto call = call_line(1, "quote", R"({"units": 1})");
  for (const auto& environment : {Names{}, Names{"FLOW_TOKEN=flow_unknown"}}) {
    const auto refused = converse(served, environment, call);
    CHECK(refused.code != 0);
    CHECK(refused.out.empty());
    CHECK_THAT(refused.err, Contains("FLOW_TOKEN"));
  }
  Talk talk(served, served.token("bot", {"--agent"}));
  talk.say(call);
  CHECK_THAT(talk.heard(1)["result"]["structuredContent"]["evidence"].text(),
             Contains("https://flows.example.com/api/v1/runs/"));
  served.vm({"token", "revoke", "bot"});
  talk.say(call);
  CHECK_THAT(talk.heard(2)["error"]["message"].text(), Contains("revoked"));
  CHECK(talk.terminate().code == 0);
  CHECK(served.statuses() == Names{"completed"});
}

TEST_CASE("at the end of input every call is answered, however many there are") {
  const Served served(std::string(kShop) + std::string(kNap));
  constexpr int kCalls = 1'500;
  auto input = call_line("nap", "nap", "{}") + "\r\nnot JSON\n";
  for (int id = 0; id < kCalls; ++id) input += call_line(id, "quote", R"({"units": 1})");
  input.pop_back();
  const auto finished = converse(served, served.token("bot", {"--agent"}), input);
  CHECK(finished.code == 0);
  std::map<std::string, int> seen;
  for (const auto& message : messages_in(finished.out))
    ++seen[to_text(message["result"]["structuredContent"]["output"]) +
           message["error"]["data"]["code"].text()];
  CHECK(seen == std::map<std::string, int>{
                    {R"({"total":0.1})", kCalls}, {"rested", 1}, {"nullinvalid_json", 1}});
  CHECK(served.notes() == Names{"awake"});
}

TEST_CASE("a line that is too long is refused, and the next is served") {
  const Served served(kShop);
  const auto messages = messages_in(
      converse(served, served.token("bot", {"--agent"}),
               std::string(17 << 20, 'x') + "\n" + call_line(1, "quote", R"({"units": 1})"))
          .out);
  REQUIRE(messages.size() == 2);
  CHECK(messages[0]["error"]["data"]["code"] == "too_large");
  CHECK(messages[1]["result"]["isError"] == false);
}

TEST_CASE("calls overlap, and one that is cancelled loses only its response") {
  const Served served(kShop);
  const auto finance = served.token("finance-1", {"--role", "finance"});
  Talk talk(served, served.token("bot", {"--agent"}));
  talk.say(call_line(1, "refund", R"({"order": "A-1"})"));
  const auto run = talk.heard(1)["result"]["structuredContent"];
  const auto task = Value::record({{"taskId", run["run"]}});
  talk.say(
      line(Era::Handshake, "kept", "tasks/result", task) +
      line(Era::Handshake, "dropped", "tasks/result", task) +
      R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"dropped"}})"
      "\n" +
      call_line(2, "quote", R"({"units": 1})"));
  CHECK(talk.heard(2)["id"] == 2);
  served.approve(run, finance);
  CHECK(talk.heard(3)["id"] == "kept");
  CHECK(talk.heard(3)["result"]["structuredContent"]["output"] == "refunded A-1");
  CHECK(messages_in(talk.end().out).size() == 3);
}

TEST_CASE("a task's timer rings with no server, while its client waits for the result") {
  const Served served(R"(
    flow napping() -> string {
      sleep 2s
      return "rested"
    }
    trigger nap for napping via mcp {})");
  Talk talk(served, served.token("bot", {"--agent"}));
  talk.say(line(Era::Handshake, 1, "tools/call", json(R"({"name": "nap", "task": {}})")));
  talk.say(line(Era::Handshake, 2, "tasks/result",
                Value::record({{"taskId", talk.heard(1)["result"]["task"]["taskId"]}})));
  CHECK(talk.heard(2)["result"]["structuredContent"]["output"] == "rested");
}

TEST_CASE("a subscription hears of a publication, and is ended with the input") {
  const Served served(kShop);
  Talk talk(served, served.token("bot", {"--agent"}));
  talk.say(
      line(Era::Modern, "s", "subscriptions/listen",
           json(R"({"notifications": {"toolsListChanged": true, "promptsListChanged": true}})")));
  CHECK(talk.heard(1)["params"]["notifications"] == json(R"({"toolsListChanged": true})"));
  served.write("other.flow", kOtherShop);
  REQUIRE(served.flowc({"publish", "other.flow"}).code == 0);
  CHECK(talk.heard(2)["method"] == "notifications/tools/list_changed");
  CHECK(talk.heard(2)["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == "s");
  const auto finished = talk.end();
  CHECK(finished.code == 0);
  CHECK(messages_in(finished.out).back()["id"] == "s");
}

}  // namespace flow::test
