// What a bundle's bytes, fingerprints and manifest depend on.
#include <map>

#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

const std::string kProgram = R"(const factor = 2
type Note = {
  /// What was said.
  text: string(max: 80),
}
prompt quoted(text: string) = """
  > ${text}
  """
/// Scales a number.
action scale(n: int) -> int = [n].map(item => item * factor).sum()
write action save(note: Note) via store { collection: "notes" }
flow inner(n: int) -> int {
  step scaled = scale(n: n)
  let local = scaled + 1
  return local
}
flow outer(list: [int]) {
  for each in list limit 3 {
    step got = inner(n: each) timeout 60s
    step saved = save(note: { text: quoted("${got}") }) approve(by: "editor")
  }
}
flow apart() -> int { return 1 }
)";

std::string replaced(std::string_view text, std::string_view old, std::string_view with) {
  REQUIRE(text.contains(old));
  const auto pieces = split(text, old);
  return join(Names(pieces.begin(), pieces.end()), with);
}

Value manifest_of(const Sandbox& box, const std::string& source) {
  box.write("main.flow", source);
  const auto made = box.flowc({"manifest", "main.flow", "--json"});
  INFO(made.err);
  REQUIRE(made.code == 0);
  return made.json();
}

std::map<std::string, std::string> fingerprints(const std::string& source) {
  const auto manifest = manifest_of(Sandbox(), source);
  std::map<std::string, std::string> all{{"bundle", manifest["fingerprint"].text()}};
  for (const auto* kind : {"actions", "flows"}) {
    for (const auto& each : manifest[kind].items())
      all[each["name"].text()] = each["fingerprint"].text();
  }
  return all;
}

/// The names whose fingerprints differ from those of kProgram.
std::string moved_by(const std::string& source) {
  static const auto kBefore = fingerprints(kProgram);
  Names moved;
  for (const auto& [name, fingerprint] : fingerprints(source)) {
    if (kBefore.at(name) != fingerprint) moved.push_back(name);
  }
  return join(moved, " ");
}

void write_imports(const Sandbox& box, const std::string& folder) {
  box.write(folder + "/shared.flow", "action one() -> int = 1");
  box.write(folder + "/lib/extra.flow",
            R"(import "../shared.flow" flow two() { step a = shared.one() })");
}

const std::string kUsesImports = " flow main() { step a = shared.one() step b = extra.two() }";

}  // namespace

TEST_CASE("the same source gives the same bytes from another folder") {
  const Sandbox box;
  for (const std::string folder : {"here", "far/away"}) {
    write_imports(box, folder);
    box.write(folder + "/main.flow",
              R"(import "./shared.flow" import "./lib/extra.flow")" + kUsesImports);
  }
  REQUIRE(box.flowc({"compile", "here/main.flow"}).code == 0);
  REQUIRE(box.flowc({"compile", box.path("far/away/main.flow")}).code == 0);
  CHECK(box.read("here/main.flowb") == box.read("far/away/main.flowb"));
}

TEST_CASE("the order of imports changes no fingerprint") {
  const Sandbox box;
  write_imports(box, ".");
  CHECK(manifest_of(box, R"(import "./shared.flow" import "./lib/extra.flow")" + kUsesImports) ==
        manifest_of(box, R"(import "./lib/extra.flow" import "./shared.flow")" + kUsesImports));
}

TEST_CASE("what does not change the meaning changes no fingerprint") {
  CHECK(moved_by(replaced(kProgram, "\n", "\r\n")).empty());
  CHECK(moved_by("\xEF\xBB\xBF" + kProgram).empty());
  CHECK(moved_by(replaced(kProgram, "  ", "\t")).empty());
  CHECK(moved_by(replaced(kProgram, "{\n", "{ // A comment.\n\n")).empty());
  CHECK(moved_by(replaced(kProgram, "(n: n)", "(\n n : n,\n)")).empty());
  CHECK(moved_by(replaced(kProgram, "60s", "1m")).empty());
  for (const auto* local : {"local", "item", "each"})
    CHECK(moved_by(replaced(kProgram, local, "renamed")).empty());
  const auto middle = kProgram.find("flow outer");
  CHECK(moved_by(kProgram.substr(middle) + kProgram.substr(0, middle)).empty());
  CHECK(moved_by(kProgram + R"(test "new" { step a = apart() })").empty());
}

TEST_CASE("a change of meaning moves the fingerprints of all that use it, and no others") {
  const auto [old, with, moved] = GENERATE(table<const char*, const char*, const char*>({
      {"factor = 2", "factor = 3", "bundle inner outer scale"},
      {"item *", "item +", "bundle inner outer scale"},
      {"Scales a", "Doubles a", "bundle inner outer scale"},
      {"scaled + 1", "scaled + 2", "bundle inner outer"},
      {"scaled", "site", "bundle inner outer"},
      {"was said", "was heard", "bundle outer save"},
      {"max: 80", "max: 81", "bundle outer save"},
      {"\"notes\"", "\"memos\"", "bundle outer save"},
      {"write action", "unattended write action", "bundle outer save"},
      {"> $", ">> $", "bundle outer"},
      {"limit 3", "limit 4", "bundle outer"},
      {"limit 3", "limit 3 parallel 2", "bundle outer"},
      {"60s", "61s", "bundle outer"},
      {"\"editor\"", "\"owner\"", "bundle outer"},
      {"flow apart", "contract c for inner { promise \"p\" by step at scaled } flow apart",
       "bundle inner outer"},
      {"flow apart", "trigger t for outer via webhook {} flow apart", "bundle"},
      {"return 1", "return 2", "apart bundle"},
  }));
  INFO(with);
  CHECK(moved_by(replaced(kProgram, old, with)) == moved);
}

TEST_CASE("the manifest has the most writes of any path") {
  const auto [body, writes] = GENERATE(table<const char*, int>({
      {"step a = put() step b = put()", 2},
      {"if n > 0 { step a = put() } else { step b = twice() }", 2},
      {"if n > 0 { step a = put() return } step b = put()", 1},
      {"step a = put() retry(attempts: 4)", 4},
      {"step a = put() undo put()", 2},
      {"step a = put() on error { step b = twice() return } step c = put()", 3},
      {"parallel { step a = put() step b = twice() }", 3},
      {"for i in [n] limit 5 { for j in [n] limit 3 { step a = twice() } }", 30},
      {"for i in [n] limit 5 { if i > 0 { step a = twice() return } step b = put() }", 6},
      {"for i in [n] limit 5 parallel 5 { step a = put() return }", 5},
      {"repeat s = 0 limit 3 { step a = put() continue s } on exhausted { step b = twice() }", 5},
      {"repeat s = 0 limit 3 { for i in [n] limit 2 { step a = put() if i > 0 { continue s } } "
       "continue s }",
       6},
  }));
  INFO(body);
  const auto manifest = manifest_of(Sandbox(), fmt::format(R"(
    unattended write action put() via store {{ collection: "c" }}
    flow twice() {{ step a = put() step b = put() }}
    flow under_test(n: int) {{ {} }})",
                                                           body));
  CHECK(manifest["flows"].items().back()["max_writes"] == writes);
}

TEST_CASE("the manifest counts an agent's turns and retries, in every pass of a loop") {
  const auto manifest = manifest_of(Sandbox(), R"(
    action look() -> int = 1
    skill looking { instructions: "Look.", grants: [look] }
    agent ask() -> string { model: "openai/m", prompt: "Hi", skills: [looking], max_tool_calls: 3 }
    flow main() { for i in [1] limit 10 { step a = ask() retry(attempts: 1) } })");
  CHECK(manifest["flows"].items().back()["max_model_calls"] == 40);
}

TEST_CASE("manifest and disasm read a bundle") {
  const Sandbox box;
  box.write("main.flow", kProgram);
  REQUIRE(box.flowc({"compile", "main.flow"}).code == 0);
  const auto manifest = box.flowc({"manifest", "main.flowb"}).out;
  CHECK_THAT(manifest, Contains("outer"));
  CHECK(manifest == box.flowc({"manifest", "main.flow"}).out);
  std::filesystem::remove(box.path("main.flow"));
  CHECK_THAT(box.flowc({"disasm", "main.flowb"}).out,
             Contains(fingerprints(kProgram).at("inner")) &&
                 Contains("main.flow:13  step scaled = scale(n: n)") &&
                 Contains("scaled = scale,"));
}

}  // namespace flow::test
