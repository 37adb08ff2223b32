#include <catch2/catch.hpp>

#include "tests/support/project.h"
#include "vm/base/json.h"

namespace flow::test {
namespace {

// Enough for a snapshot, a list in pieces, and children under more than one entry of the log.
TEST_CASE("a run with thousands of waiting children is resumed, audited and replayed") {
  constexpr std::size_t kRows = 2'000;
  const Project project(R"(
    flow gated(row: int, all: [int]) { step saved = note(text: "${row}") approve(by: "editor") }
    flow main(rows: [int]) {
      for row in rows limit 2000 parallel 2000 { step done = gated(row: row, all: rows) }
    })");
  List rows;
  for (std::size_t row = 0; row < kRows; ++row) rows.emplace_back(row);
  project.write("rows.json", to_json(Value::record({{"rows", rows}})));
  const auto run = project.approve(project.approve(project.run("@rows.json")));
  CHECK(run["waiting"].items().size() == kRows - 2);
  CHECK(project.notes().size() == 2);

  CHECK(project.verifies());
  project.vm({"export", "last", "-o", "run.flowp"});
  CHECK(project.vm({"verify", "run.flowp"})["runs"] == kRows + 1);
  CHECK(project.vm({"verify", "run.flowp"})["verified"].is_true());
  CHECK(project.vm({"replay", "last", "--against", "main.flow"})["same"].is_true());
}

}  // namespace
}  // namespace flow::test
