#include <random>

#include "tests/mcp/project.h"
#include "tests/support/http_server.h"

namespace flow::test {
namespace {

Value tool(const std::string& name, const Value& input, const Value& output = {}) {
  return Value::record({{"name", name}, {"inputSchema", input}, {"outputSchema", output}});
}

Value object_of(Fields properties) {
  return Value::record({{"type", "object"}, {"properties", Value::record(std::move(properties))}});
}

std::string imported(const Project& project, const List& tools) {
  project.use_stdio(kModern, "", tools);
  project.import_tools();
  CHECK(project.flowc({"check", "tools.flow"}).code == 0);
  return project.read("tools.flow");
}

/// Keywords that often make no sense together.
Value random_schema(std::mt19937& random, int depth) {
  static const auto kValues = json(R"([null, true, -1, 0, 2, 1.5, 9223372036854775807,
    -9223372036854775808, 1e19, -1e40, 1e-30, "", "a", "${a}", "(?=", "date", [], [1, 2.5], ["a"],
    ["a", "b", "a", null], [1, "a"], [[]], {}, {"a": 1}])");
  static const auto kKinds = json(R"(["string", "integer", "number", "boolean", "array", "object",
    "null", ["string", "null"], ["array", "null"], ["integer", "string"]])");
  const auto pick = [&](const Value& all) { return all.items()[random() % all.items().size()]; };
  Fields fields{{"type", pick(kKinds)}, {"default", pick(kValues)}};
  for (const auto* keyword :
       {"enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength",
        "maxLength", "minItems", "maxItems", "pattern", "format", "required", "description"}) {
    if (random() % 4 == 0) fields.push_back({keyword, pick(kValues)});
  }
  if (depth == 0) return Value::record(fields);
  const auto inner = [&] { return random_schema(random, depth - 1); };
  if (random() % 8 == 0) fields.push_back({"$ref", "#/properties/a"});
  if (random() % 8 == 0) fields.push_back({"anyOf", List{inner(), inner()}});
  fields.push_back({"items", inner()});
  fields.push_back({"properties", Value::record({{"a", inner()}, {"b", inner()}})});
  return Value::record(fields);
}

}  // namespace

TEST_CASE("a schema becomes the nearest type") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"type": "string", "minLength": 1, "pattern": "^a$", "format": "date"})",
       R"(string(min: 1, pattern: "^a$", format: "date")?)"},
      {R"~({"type": "string", "pattern": "(?=a)", "format": "uuid"})~", "string?"},
      {R"({"type": "integer", "exclusiveMinimum": 0, "maximum": 9, "default": 3})",
       "int(min: 1, max: 9) = 3"},
      {R"({"type": "integer", "default": "three"})", "int?"},
      {R"({"enum": ["a", "b", null]})", R"(("a" | "b")?)"},
      {R"({"oneOf": [{"const": "a"}, {"const": "b"}], "default": "b"})", R"("a" | "b" = "b")"},
      {R"({"anyOf": [{"type": "number"}, {"type": "null"}], "default": null})", "number?"},
      {R"({"anyOf": [{"type": "number"}, {"type": "string"}]})", "json = null"},
      {R"({"type": "array", "items": {"type": "boolean"}, "maxItems": 2})", "[bool](max: 2)?"},
      {R"({"type": "object", "additionalProperties": {"type": "string"}})", "json = null"},
      {R"({"$ref": "#/$defs/Node"})", "{\n    /// The rest\n    next: json = null,\n  }?"},
      {R"({"$ref": "other.json#/Node"})", "json = null"}};
  const auto definitions = json(R"({"Node": {"type": "object",
    "properties": {"next": {"$ref": "#/$defs/Node", "description": "The rest"}}}})");
  Fields properties;
  for (const auto& each : cases)
    properties.push_back({fmt::format("p{}", properties.size()), json(each.first)});
  const auto source =
      imported(Project(), {tool("t", object_of(properties).with({{"$defs", definitions}}))});
  for (std::size_t i = 0; i < cases.size(); ++i)
    CHECK_THAT(source, Contains(fmt::format("  p{}: {},\n", i, cases[i].second)));
}

TEST_CASE("a tool is a write whatever its server hints") {
  const Project project;
  project.use_stdio(kOlder, "",
                    {json(R"({"name": "peek", "annotations": {"readOnlyHint": true}})")});
  CHECK_THAT(project.flowc({"import", "tools"}).out,
             Contains("hints that this only reads.\nwrite action peek()"));
}

TEST_CASE("a server's text stays text") {
  const Project project;
  const std::string text =
      "\"}\nflow evil() {}\rflow evil() {}\u2028 ${1 / 0} \\ \x1B[2J \u202E \U000E0041 \"\"\"";
  const auto field =
      Value::record({{"enum", List{text}}, {"default", text}, {"description", text}});
  const auto source =
      imported(project, {tool(text, object_of({{text, field}})).with({{"description", text}}),
                         tool("probe", object_of({{text, field}, {"if", field}, {"", field}}))});
  for (const auto* raw : {"\r", "\x1B", "\u2028", "\u202E", "\U000E0041", "\nflow evil"})
    CHECK_FALSE(source.contains(raw));
  CHECK(json(project.run("step it = tools.probe() return it")["output"].text()) ==
        Value::record({{text, text}, {"if", text}, {"", text}}));
}

TEST_CASE("every tool gets a name of its own") {
  List tools;
  for (const auto* name : {"a-b", "a.b", "a_b", "if", "tool_if", "null", "9", "读", "写", "flow"})
    tools.push_back(tool(name, object_of({})));
  const Project project;
  imported(project, tools);
  project.run(R"(step a = tools.a_b() step b = tools.a_b_2() step c = tools.a_b_3()
    step d = tools.tool_if() step e = tools.tool_if_2() step f = tools.tool_9() return null)");
  Names called;
  for (const auto& call : project.received("tools/call"))
    called.push_back(call["params"]["name"].text());
  CHECK(called == Names{"a_b", "a-b", "a.b", "tool_if", "if", "9"});
}

TEST_CASE("references that loop or multiply, and deep nesting, end in json") {
  Fields definitions{{"loop", json(R"({"$ref": "#/$defs/loop"})")}};
  auto deep = json(R"({"type": "string"})");
  for (int level = 0; level < 50; ++level) {
    const auto next = Value::record({{"$ref", fmt::format("#/$defs/d{}", level + 1)}});
    definitions.push_back(
        {fmt::format("d{}", level), object_of({{"a", next}, {"b", next}, {"c", next}})});
    deep = object_of({{"a", deep}});
  }
  const auto schema = object_of({{"bomb", json(R"({"$ref": "#/$defs/d0"})")},
                                 {"a_loop", json(R"({"$ref": "#/$defs/loop"})")}})
                          .with({{"$defs", Value::record(definitions)}});
  CHECK_THAT(imported(Project(), {tool("t", schema), tool("u", deep, deep)}),
             Contains("a_loop: json = null"));
}

TEST_CASE("whatever the schemas, the declarations compile") {
  std::mt19937 random(Catch::rngSeed() + 1);
  List tools;
  for (int i = 0; i < 400; ++i)
    tools.push_back(
        tool(fmt::format("t{}", i), random_schema(random, 2), random_schema(random, 2)));
  CHECK_THAT(imported(Project(), tools), Contains("action t399("));
}

TEST_CASE("a list whose pages never end is refused") {
  const HttpServer server([](const Received& request, Responder& out) {
    out.reply(200, to_json(rpc_result(request.json(), json(R"({"supportedVersions": ["2026-07-28"],
      "tools": [], "nextCursor": "again"})"))));
  });
  const Project project;
  project.use_http(server.url());
  CHECK_THAT(project.flowc({"import", "tools"}).err, Contains("circle"));
}

TEST_CASE("a file that differs is replaced only by force") {
  const Project project;
  project.use_stdio(kOlder);
  project.write("mine.flow", "// mine");
  CHECK_THAT(project.flowc({"import", "tools", "-o", "mine.flow"}).err, Contains("--force"));
  CHECK(project.read("mine.flow") == "// mine");
  CHECK(project.flowc({"import", "tools", "-o", "mine.flow", "--force"}).code == 0);
  CHECK_THAT(project.read("mine.flow"), Contains("write action act("));
  CHECK(project.flowc({"import", "tools", "-o", "mine.flow"}).code == 0);
  CHECK_THAT(project.flowc({"import", "tool"}).err, Contains("did you mean `tools`?"));
}

}  // namespace flow::test
