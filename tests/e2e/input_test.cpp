#include <filesystem>

#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kEcho = "flow main(value: json) -> json { return value }";

constexpr std::string_view kOrder = R"(
  type Line = { sku: string, quantity: int(min: 1), price: number }
  write action order(id: int, lines: [Line]) via store { collection: "orders" }
  flow main(id: int, lines: [Line]) { step saved = order(id: id, lines: lines) approve(by: "sales") })";

}  // namespace

TEST_CASE("input keeps its digits from the file to the record, however it was saved") {
  const auto [name, text] = GENERATE(table<std::string, std::string>({
      {"in.json",
       R"({"id": 9007199254740993, "lines": [{"sku": "007", "quantity": 2, "price": 19.99}]})"},
      {"IN.JSON",
       "\xEF\xBB\xBF{\"id\": 9007199254740993,\r\n\"lines\": [{\"sku\": \"007\", \"quantity\": "
       "2.0, \"price\": 1999e-2}]}\r\n"},
      {"in.yaml",
       "---\n# An order\nid: 9007199254740993\nlines:\n- sku: 007\n  quantity: 2\n  price: "
       "19.990\n...\n"},
      {"in.yml",
       "\xEF\xBB\xBFid: 9007199254740993\r\nlines:\r\n  - {sku: '007', quantity: +2, price: "
       "19.99}\r\n"},
      {"in.txt", "id: 9007199254740993\nlines:\n- sku: !!str 007\n  quantity: 2\n  price: 19.99"},
  }));
  CAPTURE(name);
  const Project project(kOrder);
  project.write(name, text);
  project.approve(project.run("@" + name));
  CHECK_THAT(
      project.flowvm({"records", "orders", "--json"}).out,
      Contains(R"("id":9007199254740993,"lines":[{"price":19.99,"quantity":2,"sku":"007"}])"));
}

TEST_CASE("input can come from standard input") {
  const Project project(kEcho);
  const Launch launch{{program_path("flowvm"), "run", "main.flow", "--json", "--input", "@-"},
                      project.path(),
                      {},
                      "value: [1, two]\n"};
  CHECK(Process(launch).wait().json()["output"] == json(R"([1, "two"])"));
}

TEST_CASE("YAML is not second-guessed") {
  const Project project(kEcho);
  CHECK(project.run(
            "value: [no, on, 01234, 1:30, 2027-01-31, '1', ~, True, .5, -.5, 1e3]")["output"] ==
        json(R"(["no", "on", "01234", "1:30", "2027-01-31", "1", null, true, 0.5, -0.5, 1000])"));
}

TEST_CASE("a YAML block keeps its text to the end of the file") {
  const Project project(kEcho);
  CHECK(project.run("value: |\n  # one\n  two\n")["output"] == "# one\ntwo\n");
  CHECK(project.run("value: |+\n  one\n\n")["output"] == "one\n\n");
  CHECK(project.run("value: |\n  one")["output"] == "one");
}

TEST_CASE("YAML merge keys take one map or several, of which the first counts") {
  const Project project(kEcho);
  const auto output = project.run(R"(value:
    a: &a {x: 1, y: 1}
    b: &b {y: 2, z: 2}
    one: {x: 3, <<: *a}
    both: {<<: [*a, *b]}
    quoted: {"<<": *a})")["output"];
  CHECK(output["one"] == json(R"({"x": 3, "y": 1})"));
  CHECK(output["both"] == json(R"({"x": 1, "y": 1, "z": 2})"));
  CHECK(output["quoted"] == json(R"({"<<": {"x": 1, "y": 1}})"));
}

TEST_CASE("every problem with the input's type is reported at once, with its path") {
  const Project project(kOrder);
  const auto refused =
      project.flowvm({"run", "main.flow", "--input", R"({"id": 9223372036854775808, "note": 1,
      "lines": [{"sku": 7, "quantity": 0, "price": 1}, {"sku": "a", "quantity": 1.5}]})"});
  CHECK(refused.code == 2);
  for (const auto* path : {"id:", "note:", "lines[0].sku:", "lines[0].quantity:",
                           "lines[1].quantity:", "lines[1].price:"})
    CHECK_THAT(refused.err, Contains(path));
  CHECK_FALSE(std::filesystem::exists(project.path(".flow")));
}

TEST_CASE("input that cannot be read is refused with the cause, and makes no run") {
  const auto nested = std::string(10'000, '[') + std::string(10'000, ']');
  std::string aliases = "value:\n- &a0 " + std::string(1'000, 'x') + "\n";
  for (int i = 1; i < 40; ++i) aliases += fmt::format("- &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::vector<Names> cases{
      {"in.json", R"({"value": )" + nested + "}", "nested deeper"},
      {"in.yaml", "value: " + nested, "nested deeper"},
      {"in.txt", std::string(10'000, '['), "nested deeper"},
      {"in.yaml", "value: &self [*self]", "nested deeper"},
      {"in.yaml", aliases, "limit"},
      {"in.json", R"({"value": 1,})", "line 1"},
      {"in.txt", R"({"value": 1)", "as JSON"},
      {"in.json", R"({"value": 1, "value": 2})", "twice"},
      {"in.yaml", "value: 1\nvalue: 2", "line 2: the key"},
      {"in.yaml", "value: 1\n---\nvalue: 2", "second document"},
      {"in.yaml", "value: !include other.yaml", "!include"},
      {"in.yaml", "value: \"cut short\nother: 1\n", "closing quote"},
      {"in.json", R"({"value": 0.12345678901234567890123456789012345678})", "exactly"},
      {"in.yaml", "value: 0.12345678901234567890123456789012345678", "exactly"},
      {"in.yaml", "value: caf\xE9", "UTF-8"},
      {"in.json", " \n", "empty"}};
  const Project project(kEcho);
  for (const auto& each : cases) {
    CAPTURE(shorten(each[1]));
    project.write(each[0], each[1]);
    const auto refused = project.flowvm({"run", "main.flow", "--input", "@" + each[0]});
    CHECK(refused.code == 2);
    CHECK_THAT(refused.err, Contains(each[0]) && Contains(each[2]));
  }
  CHECK(project.statuses().empty());
}

TEST_CASE("broken source makes no run, however deep its brackets") {
  const auto [source, cause] = GENERATE(
      table<std::string, std::string>({{"flow main() -> int { return totl }", "totl"},
                                       {"const deep = " + std::string(10'000, '['), "nest"}}));
  const Project project(source);
  const auto refused = project.flowvm({"run", "main.flow", "--json"});
  CHECK(refused.code == 1);
  CHECK(error_code(refused.json()) == "source_errors");
  CHECK_THAT(refused.err, Contains("main.flow:1") && Contains(cause));
  CHECK(project.statuses().empty());
}

TEST_CASE("a bundle runs without its source, unless it is damaged or edited") {
  const Project project(R"(flow main() { step saved = jot(text: "pay 100") })");
  const auto compiled = project.flowc({"compile", "main.flow", "-o", "good.flowb"});
  std::filesystem::remove(project.path("main.flow"));
  const auto good = project.read("good.flowb");
  auto edited = good;
  edited.replace(edited.find("pay 100"), 7, "pay 900");
  for (const auto& bytes : {edited, good.substr(0, good.size() / 2), good + "\n", std::string(),
                            std::string("flow main() {}")}) {
    project.write("bad.flowb", bytes);
    const auto refused = project.flowvm({"run", "bad.flowb", "--json"});
    CHECK(refused.code == 2);
    CHECK(error_code(refused.json()) == "invalid_bundle");
    CHECK(project.flowvm({"verify", "bad.flowb"}).code == 1);
  }
  CHECK(project.statuses().empty());
  CHECK(project.vm({"verify", "good.flowb"})["fingerprint"] == trim(compiled.out));
  const auto run = project.vm({"run", "good.flowb"});
  CHECK(project.on("show", run)["fingerprint"] == trim(compiled.out));
  CHECK(project.notes() == Names{"pay 100"});
}

}  // namespace flow::test
