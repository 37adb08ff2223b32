#include "compiler/source/codes.h"
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kUngated = R"(write action pay() via store { collection: "payments" }
flow main() { let a = "😀" step paid = pay() }
)";

}  // namespace

TEST_CASE("every code is explained") {
  const Sandbox box;
  for (const auto& each : diag::kAll) {
    INFO(each.code << " needs all its cells in docs/diagnostics.md");
    const auto explained = box.flowc({"explain", std::string(each.code), "--json"}).json();
    for (const auto* part : {"cause", "why", "mend"}) CHECK(!explained[part].text().empty());
  }
  CHECK_THAT(box.flowc({"explain", "f0702"}).out,
             Contains("F0702: this loop") && Contains("Add `limit N`"));
  CHECK(box.flowc({"explain", "F9999"}).code == 2);
}

TEST_CASE("SARIF has relative URIs, columns in characters, rules and fixes") {
  const Sandbox box;
  box.write("my flows/a#1.flow", kUngated);
  const auto checked = box.flowc({"check", box.path("my flows"), "--format", "sarif"});
  CHECK(checked.code == 1);
  const auto run = checked.json()["runs"].items().at(0);
  const auto& result = run["results"].items().at(0);
  CHECK(result["ruleId"] == "F0401");
  CHECK(run["tool"]["driver"]["rules"].items().at(0)["id"] == "F0401");
  CHECK(result["locations"].items().at(0)["physicalLocation"] == json(R"({
    "artifactLocation": {"uri": "my%20flows/a%231.flow"},
    "region": {"startLine": 2, "startColumn": 39, "endLine": 2, "endColumn": 42}})"));
  CHECK(result["relatedLocations"].items().size() == 1);
  CHECK_THAT(to_json(result["fixes"]), Contains("approve(by:"));
}

TEST_CASE("a GitHub annotation is one line, with its properties and message escaped") {
  const Sandbox box;
  box.write("a,b:c.flow", "const a = \"x\" % 2\n" + std::string(kUngated));
  const auto checked = box.flowc({"check", ".", "--format", "github"});
  CHECK(checked.code == 1);
  CHECK_THAT(checked.out, Contains("::error file=a%2Cb%3Ac.flow,line=1,endLine=1,col=") &&
                              Contains("title=F0307::`%25` does") &&
                              Contains("this call%0Ahelp: add"));
  CHECK(std::ranges::count(checked.out, '\n') == 2);
}

TEST_CASE("--format json is --json, and other formats exclude it") {
  const Sandbox box;
  box.write("a.flow", kUngated);
  CHECK(box.flowc({"check", ".", "--format", "json"}).out ==
        box.flowc({"check", ".", "--json"}).out);
  CHECK(box.flowc({"check", ".", "--format", "github", "--json"}).code == 2);
  CHECK_THAT(box.flowc({"check", ".", "--format", "xml"}).err,
             Contains("`sarif` or `github`, not `xml`"));
}

TEST_CASE("JUnit XML counts failures, and keeps text as text") {
  const Sandbox box;
  box.write("a.flow", "test \"fine\" {}\ntest \"<b> & \\\"c\\\"\" { fail \"]]>\\u{1}\" }\n");
  const auto tested = box.flowc({"test", "a.flow", "--format", "junit"});
  CHECK(tested.code == 1);
  CHECK(tested.out == R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="2" failures="1" errors="0">
  <testsuite name="a.flow" tests="2" failures="1" errors="0">
    <testcase name="fine" classname="a.flow" file="a.flow"/>
    <testcase name="&#60;b&#62; &#38; &#34;c&#34;" classname="a.flow" file="a.flow">
      <failure type="flow_failed" message="]]&#62;\u0001">a.flow:2: ]]&#62;\u0001</failure>
    </testcase>
  </testsuite>
</testsuites>
)");
}

TEST_CASE("schema describes input, output and outcomes") {
  const Sandbox box;
  box.write("a.flow",
            "flow other() {}\nflow f(n: int(min: 1), s: bool = true) -> int outcomes no(string) { "
            "return n }");
  const auto all = box.flowc({"schema", "a.flow", "f"}).json();
  CHECK(all["input"]["required"] == json(R"(["n"])"));
  CHECK(all["input"]["properties"]["n"] == json(R"({"type": "integer", "minimum": 1})"));
  CHECK(all["output"]["type"] == "integer");
  CHECK(all["outcomes"]["no"]["type"] == "string");
  CHECK(box.flowc({"schema", "a.flow", "f", "--only", "input"}).json() == all["input"]);
  CHECK_THAT(box.flowc({"schema", "a.flow"}).err, Contains("say which flow"));
  CHECK_THAT(box.flowc({"schema", "a.flow", "othr"}).err, Contains("did you mean `other`"));
}

}  // namespace flow::test
