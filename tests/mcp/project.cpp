#include "tests/mcp/project.h"

namespace flow::test {

List usual_tools() {
  List tools;
  for (const auto* name : {"a", "b", "c", "d"})
    tools.push_back(Value::record({{"name", name}, {"inputSchema", json(R"({"type":"object"})")}}));
  tools.push_back(json(R"({"name": "act", "inputSchema": {"type": "object", "properties": {
    "how": {"type": "string"}, "result": {}, "error": {},
    "region": {"type": "string", "x-mcp-header": "Region"},
    "rows": {"type": "array", "items": {"type": "object", "required": ["parent"], "properties": {
      "parent": {"type": ["string", "null"]}, "note": {"type": "string"}, "extra": {}}}}}}})"));
  return tools;
}

Project::Project() {
  environment = {fmt::format("MOCK_KEY={}", kKey)};
  write("tools.flow", "");
}

void Project::use_stdio(std::string_view revision, std::string_view quirk,
                        const List& tools) const {
  write("server.json",
        to_json(Value::record({{"revision", revision}, {"quirk", quirk}, {"tools", tools}})));
  write("flow.yaml",
        fmt::format("connections: {{tools: {{command: [{}], secret_env: [MOCK_KEY]}}}}",
                    to_json(program_path("flow_mcp_mock"))));
}

void Project::use_http(const std::string& url) const {
  write("flow.yaml",
        fmt::format("connections: {{tools: {{base_url: '{}/mcp', bearer_env: MOCK_KEY}}}}", url));
}

void Project::import_tools() const {
  const auto imported = flowc({"import", "tools"});
  INFO(imported.err);
  REQUIRE(imported.code == 0);
  const auto pieces = split(imported.out, "\nwrite action");
  write("tools.flow", join(Names(pieces.begin(), pieces.end()), "\nunattended write action"));
  write("received.jsonl", "");
  write("pids", "");
}

Value Project::run(std::string_view body, std::string_view look_gives) const {
  write("main.flow", fmt::format(R"(import "./tools.flow"
    read action look(how: string?, result: json = null, error: json = null) -> {} via mcp {{
      connection: "tools", tool: "act", harmless: "it is a mock",
    }}
    flow main() -> json {{ {} }})",
                                 look_gives, body));
  const auto finished = flowvm({"run", "main.flow", "--json"});
  INFO(finished.out << finished.err);
  CHECK_FALSE((finished.out + finished.err).contains(kKey.substr(0, kKey.size() / 2)));
  REQUIRE_FALSE(finished.json()["status"].is_null());
  return finished.json();
}

Value Project::write_with(std::string_view arguments, std::string_view clauses) const {
  return run(fmt::format("step it = tools.act({}) {} return it", arguments, clauses));
}

Value Project::read_with(std::string_view arguments, std::string_view gives) const {
  return run(fmt::format("step it = look({}) return it", arguments), gives);
}

List Project::received(std::string_view method) const {
  List found;
  const auto lines = read("received.jsonl");
  for (const auto line : split_lines(lines)) {
    if (!line.empty() && json(line)["method"] == method) found.push_back(json(line));
  }
  return found;
}

bool Project::store_holds_key() const {
  REQUIRE(std::filesystem::exists(path(".flow/store.db")));
  return std::ranges::any_of(std::filesystem::directory_iterator(path(".flow")), [&](auto& file) {
    return file.is_regular_file() && read(file.path()).contains(kKey.substr(0, kKey.size() / 2));
  });
}

bool is_in_doubt(const Value& run) {
  const auto& waits = run["waiting"].items();
  return waits.size() == 1 && waits.front()["kind"] == "in_doubt";
}

}  // namespace flow::test
