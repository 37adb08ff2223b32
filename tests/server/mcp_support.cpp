#include "tests/server/mcp_support.h"

namespace flow::test {

Value mcp_message(Era era, const Value& id, const std::string& method, const Value& params) {
  const auto capabilities =
      json(era == Era::Modern ? "{}" : R"({"extensions": {"io.modelcontextprotocol/tasks": {}}})");
  const auto meta = Value::record({{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                                   {"io.modelcontextprotocol/clientCapabilities", capabilities}});
  return Value::record(
      {{"jsonrpc", "2.0"},
       {"id", id},
       {"method", method},
       {"params", era == Era::Handshake ? params : params.with({{"_meta", meta}})}});
}

Value tool_call(const std::string& tool, std::string_view arguments) {
  return Value::record({{"name", tool}, {"arguments", json(arguments)}});
}

Answered McpCaller::post(const std::string& method, const Value& params, HeaderMap headers) const {
  headers.emplace("MCP-Protocol-Version", era == Era::Handshake ? "2025-11-25" : "2026-07-28");
  if (era != Era::Handshake) {
    headers.emplace("Mcp-Method", method);
    headers.emplace("Mcp-Name", params["name"].text() + params["taskId"].text());
  }
  return caller.request("POST", "/mcp", to_json(mcp_message(era, 1, method, params)), headers);
}

Value McpCaller::ask(const std::string& method, const Value& params) const {
  const auto body = post(method, params).body;
  const auto last_event = body.rfind("\ndata: ");
  return json(last_event == std::string::npos ? body : body.substr(last_event + 7));
}

Value McpCaller::task(const std::string& method, const Value& id) const {
  return ask(method, Value::record({{"taskId", id}}));
}

Value McpCaller::call(const std::string& tool, std::string_view arguments) const {
  return ask("tools/call", tool_call(tool, arguments))["result"];
}

Value McpCaller::status(const Value& run) const {
  return call("run-status", to_json(Value::record({{"run", run}})));
}

Value McpCaller::tools() const { return ask("tools/list")["result"]["tools"]; }

std::string text_of(const Value& result) { return result["content"].items().at(0)["text"].text(); }

List messages_in(std::string_view lines) {
  List messages;
  for (const auto line : split_lines(lines)) {
    if (!line.empty()) messages.push_back(json(line));
  }
  return messages;
}

Process start_node(const Sandbox& sandbox, Names arguments, const Names& environment) {
  const auto node = in_checkout("build/node/bin/node");
  if (!exists(node)) FAIL("This needs Node 24 in build/node, where `./dev test` puts it.");
  arguments.front() = in_checkout("tests/node") / arguments.front();
  arguments.insert(arguments.begin(), node);
  Launch launch{std::move(arguments), sandbox.path(), environment};
  launch.environment.push_back("HOME=" + sandbox.path().string());
  return Process(launch);
}

}  // namespace flow::test
