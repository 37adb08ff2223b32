// What the manual shows works as shown.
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

}  // namespace

TEST_CASE("each flow block compiles and passes its tests, and each flow-error block is refused") {
  const Sandbox box;
  std::size_t programs = 0;
  for (const auto& page : all_pages()) {
    for (const auto& [language, text] : page.blocks) {
      if (language != "flow" && language != "flow-error") continue;
      INFO(page.file << "\n" << text);
      ++programs;
      box.write("block.flow", text);
      if (language == "flow") check_passes(box, "block.flow");
      if (language == "flow-error") CHECK(box.flowc({"check", "block.flow"}).code == 1);
    }
  }
  CHECK(programs > 0);
}

TEST_CASE("the README shows what the compiler really says") {
  const Sandbox box;
  const auto blocks = read_page("README.md").blocks;
  box.write("refund.flow", blocks.at(0).text);
  const auto checked = box.flowc({"check", "refund.flow"});
  CHECK("$ flowc check refund.flow\n" + checked.err + checked.out == blocks.at(1).text);
}

TEST_CASE("the sample flow.yaml is accepted") {
  const Sandbox box;
  box.write("flow.yaml", read_page("docs/configuration.md").blocks.at(0).text);
  CHECK(box.vm({"runs"}) == json("[]"));
}

TEST_CASE("the workflows pass their tests") { check_passes(Sandbox(), in_checkout("flows")); }

}  // namespace flow::test
