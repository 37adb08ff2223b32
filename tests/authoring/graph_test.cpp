#include <map>
#include <regex>

#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

/// "from -label-> to", with each node as the first line of its label.
Names edges(const std::string& dot) {
  const std::regex node(R"( +(\w+) \[label="([^"\\]*).*)");
  const std::regex edge(R"re( +(\w+) -> (\w+) \[(?:label="(.*)"|style=(dashed))\])re");
  std::map<std::string, std::string> names;
  Names found;
  for (const auto view : split_lines(dot)) {
    const std::string line(view);
    std::smatch parts;
    if (std::regex_match(line, parts, node)) names[parts[1]] = parts[2];
    if (std::regex_match(line, parts, edge))
      found.push_back(names.at(parts[1]) + " -" + parts.str(3) + parts.str(4) + "-> " +
                      names.at(parts[2]));
  }
  return found;
}

Names edges_of(const std::string& body) {
  const Sandbox box;
  box.write("a.flow",
            "write action save() via store { collection: \"c\" }\n"
            "action one() -> int = 1\nflow inner() {}\nflow main(n: int) outcomes odd {\n" +
                body + "\n}");
  return edges(box.flowc({"graph", "a.flow", "main", "--format", "dot"}).out);
}

using Catch::UnorderedEquals;

}  // namespace

TEST_CASE("a gate stands before its write, and each ending has an edge") {
  CHECK_THAT(edges_of("step s = save() approve(within: 1h) on expired { exit odd }"),
             UnorderedEquals(Names{"main(n) --> approval", "approval -approved-> s = save",
                                   "approval -rejected-> blocked", "approval -expired-> odd",
                                   "s = save --> success"}));
}

TEST_CASE("statements branch, and expressions do not") {
  CHECK_THAT(
      edges_of("let a = n > 1 && [n].any(x => x > 2) ? 1 : 2\nif a == 1 {\nexit odd\n}\n"
               "match n {\n1 => { fail \"no\" }\n2 => { step s = one() }\n_ => {}\n}"),
      UnorderedEquals(Names{
          "main(n) --> if a == 1", "if a == 1 -then-> odd", "if a == 1 -else-> match at a.flow:10",
          "match at a.flow:10 -1-> flow_failed", "match at a.flow:10 -2-> s = one",
          "match at a.flow:10 -_-> success", "s = one --> success"}));
}

TEST_CASE("loops come back, parallel work joins, and a subflow is drawn too") {
  CHECK_THAT(edges_of("for x in [n] limit 3 {\nparallel {\nstep a = one()\nstep b = inner()\n}\n}"),
             UnorderedEquals(Names{
                 "main(n) --> for x in [n] limit 3", "for x in [n] limit 3 -each pass-> parallel",
                 "parallel --> a = one", "parallel --> b = inner", "a = one --> join",
                 "b = inner --> join", "join -next pass-> for x in [n] limit 3",
                 "for x in [n] limit 3 -done-> success", "b = inner -dashed-> inner()",
                 "inner() --> success"}));
}

TEST_CASE("a bundle gives the graph of its source") {
  const Sandbox box;
  box.copy("tests/acceptance/council.flow");
  REQUIRE(box.flowc({"compile", "council.flow"}).code == 0);
  const auto drawn = box.flowc({"graph", "council.flowb"}).out;
  CHECK(drawn.starts_with("flowchart TD\n"));
  CHECK(drawn == box.flowc({"graph", "council.flow"}).out);
}

TEST_CASE("a user's text stays text") {
  const Sandbox box;
  box.write("a.flow", R"(write action save() via store { collection: "c" }
    flow main() { step s = save() approve(by: "\"]<b>&lt;`\\N\n%%") })");
  CHECK_THAT(box.flowc({"graph", "a.flow"}).out,
             Contains("by #34;#93;#60;b#62;#38;lt#59;#96;#92;N#92;n#37;#37;\"}}"));
  CHECK_THAT(box.flowc({"graph", "a.flow", "--format", "dot"}).out,
             Contains(R"(by \"]<b>&#38;lt;`\\N\\n%%")"));
}

}  // namespace flow::test
