// Each program, setting and value that the manual shows is accepted.
#include <yaml-cpp/yaml.h>

#include <map>

#include "tests/docs/pages.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

void check_passes(const Sandbox& box, const std::string& file) {
  // `check` as well, because a file need not have tests.
  const auto checked = box.flowc({"check", file});
  INFO(checked.out << checked.err);
  REQUIRE(checked.code == 0);
  const auto tested = box.flowc({"test", file, "--json"}).json();
  INFO(to_json(tested));
  CHECK(tested["failed"] == 0);
}

/// The rest of the program for each `flow-fragment`, which takes the place of FRAGMENT.
const std::map<std::string, std::string> kFrames{
    {"contract", R"(
      write action pay() via store { collection: "payments" }
      flow refund() -> { status: string } {
        step small = pay() approve(by: "support")
        step large = pay() approve(by: "finance")
        return { status: "refunded" }
      }
      FRAGMENT)"},
    {"agent", R"(
      type Ticket = { body: string }
      type Resolution = { settled: bool }
      action find_order(id: string) -> string = id
      write action pay(order: string) via store { collection: "payments" }
      FRAGMENT)"},
    {"judge", R"(
      type Ticket = { id: string }
      write action pay() via store { collection: "payments" }
      flow handle_refund(ticket: Ticket) { step paid = pay() approve(by: "finance") }
      FRAGMENT)"},
    {"verdict", R"(
      write action pay() via store { collection: "payments" }
      flow refund() { step paid = pay() approve(by: "finance") }
      agent referee() -> json { model: "openai/any", prompt: "Was it paid?" }
      contract is_paid for refund { judge: referee, promise "Paid" by effect at paid }
      test "the verdict is accepted" {
        FRAGMENT
        decide paid approve
        step done = refund()
      })"},
};

std::string framed(const CodeBlock& block) {
  REQUIRE(kFrames.contains(block.name));
  const auto halves = split(kFrames.at(block.name), "FRAGMENT");
  return fmt::format("{}{}{}", halves[0], block.text, halves[1]);
}

void check_settings(const std::string& text) {
  const Sandbox box;
  box.write("flow.yaml", text);
  // With a store of its own, so that nothing connects to one that the sample names.
  CHECK(box.vm({"runs", "--store", "unused.db"}) == json("[]"));
}

void check_block(const Page& page, const Sandbox& box, const CodeBlock& block) {
  const auto& [kind, name, text] = block;
  const auto file = name.contains('.') ? name : "block.flow";
  box.write(file, kind == "flow-fragment" ? framed(block) : text);
  if (kind == "flow" || kind == "flow-fragment") {
    check_passes(box, file);
  } else if (kind == "flow-error") {
    CHECK(box.flowc({"check", file}).code == 1);
  } else if (kind == "yaml" && name.empty()) {
    check_settings(text);
  } else if (kind == "yaml") {
    CHECK(YAML::Load(text).IsMap());
  } else if (kind == "json") {
    CHECK(parse_json(text).has_value());
  } else if (kind == "csv") {
    CHECK_THAT(page.text, Contains("--table " + file));
  } else if (kind == "text") {
    // A diagram and the layouts of bytes, which are not code.
    CHECK((page.file == "docs/architecture.md" || page.file == "docs/formats.md"));
  } else if (kind != "sh" && kind != "console") {  // commands_test.cpp runs those.
    FAIL_CHECK("nothing checks a block of the kind `" << kind << "`");
  }
}

}  // namespace

TEST_CASE("each code block is what its fence says") {
  std::size_t blocks = 0;
  for (const auto& page : all_pages()) {
    const Sandbox box;
    for (const auto& block : page.blocks) {
      INFO(page.file << "\n" << block.text);
      check_block(page, box, block);
      ++blocks;
    }
  }
  CHECK(blocks > 0);
}

TEST_CASE("the workflows pass their tests") { check_passes(Sandbox(), in_checkout("flows")); }

}  // namespace flow::test
