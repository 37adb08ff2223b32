// Each reason for which a report is not to be used.
#include "tests/governance/compare_project.h"
#include "tests/support/store_file.h"
#include "vm/store/journal.h"

namespace flow::test {
namespace {

TEST_CASE("only the requested name, or a dated snapshot of it, may answer") {
  const auto [name, fits] = GENERATE(table<std::string, bool>({{"b", true},
                                                               {"b-2026-04-23", true},
                                                               {"b-20260423", true},
                                                               {"b-mini", false},
                                                               {"b-mini-2026-04-23", false},
                                                               {"b-20269999", false},
                                                               {"c", false}}));
  CAPTURE(name);
  const auto report = CompareProject(kTriage, {answers_as("a"), answers_as(name)}).compare();
  CHECK(reasons(report) == (fits ? Names() : Names{"response_model_mismatch"}));
}

TEST_CASE("two names that one model answers are aliased") {
  const auto sweep = [](const std::string& second, const std::string& first_answer,
                        const std::string& second_answer) {
    const CompareProject project(kTriage, {answers_as(first_answer), answers_as(second_answer)});
    return reasons(project.vm(CompareProject::command({}, {"mock/a", second})));
  };
  CHECK(sweep("mock/a-2026-04-23", "a-2026-04-23", "a-2026-04-23") == Names{"models_aliased"});
  CHECK(sweep("twin/a", "a", "a-20260423") == Names{"models_aliased"});
  CHECK(sweep("mock/a-2025-01-01", "a-2026-04-23", "a-2025-01-01").empty());
}

TEST_CASE("every run needs an answer that names its model and its tokens") {
  const auto usage = json(R"({"prompt_tokens": 1, "completion_tokens": 1})");
  const auto with = [](const Move& second) {
    return reasons(CompareProject(kTriage, {answers_as("a"), second}).compare());
  };
  CHECK(with(answers_with({{"usage", usage}})) == Names{"response_model_missing"});
  CHECK(with(answers_with({{"model", "b"}})) == Names{"usage_missing"});
  CHECK(with(responds(401, "{}")) == Names{"no_model_call"});
}

TEST_CASE("`unusable` and its reasons come before every figure") {
  const CompareProject project(kTriage, {answers_as("a", 4321), answers_as("c")});
  const auto printed = project.flowvm(CompareProject::command());
  CHECK(printed.code == 1);
  CHECK(printed.out.starts_with("unusable"));
  CHECK_THAT(printed.out.substr(0, printed.out.find(" 4321 ")),
             Contains("`mock/b` was asked, and `c` answered"));
  CHECK_THAT(project.flowvm({"compare", "list"}).out, Contains("unusable"));
}

TEST_CASE("a run that sleeps leaves a report usable, and one that is cancelled does not") {
  const CompareProject project(R"(
    agent ask() -> string { model: "absent/x", prompt: "Well?" }
    flow main() { step answer = ask()  sleep 2d }
  )",
                               {says("yes")});
  const auto report = project.compare();
  CHECK(column(report["runs"], "status") == Names(2, "waiting"));
  CHECK(reasons(report).empty());
  project.on("cancel", report["runs"].items().at(1));
  CHECK(reasons(project.show(report)) == Names{"comparison_sibling_set_incomplete"});
}

TEST_CASE("a report follows what has happened to its records since") {
  const CompareProject project(kTriage, {says("quiet")});
  const auto report = project.compare({"--input", R"({"text": "private"})"});
  REQUIRE(reasons(report).empty());
  const auto& id = report["comparison"].text();
  const auto second = report["runs"].items().at(1)["run"].text();
  const StoreFile file(project);
  Names expected;

  SECTION("a ledger is changed") {
    file.tamper(fmt::format("UPDATE commits SET head = zeroblob(32) WHERE run = '{}'", second));
    expected = {"ledger_unverified"};
  }
  SECTION("a run is erased") {
    REQUIRE(project.flowvm({"erase", second, "--reason", "asked to"}).code == 0);
    expected = {"payloads_erased"};
  }
  SECTION("the manifest is removed") {
    file.tamper("DELETE FROM acts");
    expected = {"comparison_manifest_missing"};
  }
  SECTION("the manifest is changed") {
    file.tamper("UPDATE acts SET body = replace(CAST(body AS TEXT), 'mock/b', 'mock/c')");
    expected = {"comparison_manifest_invalid"};
  }
  SECTION("the key's holder adds a second manifest") {
    const auto path = project.path(".flow/store.db").string();
    Store store(sql::open_sqlite(path), KeyFile(path + ".key"));
    Journal journal(store);
    journal.append(journal.about("comparison", id).at(0));
    expected = {"comparison_manifest_ambiguous"};
  }
  SECTION("a run of another model, bundle and input is put in a sibling's place") {
    project.write("main.flow", project.read("main.flow") + "\nflow more() {}");
    const auto other = project.compare()["runs"].items().at(0)["run"].text();
    file.tamper(fmt::format("UPDATE runs SET key = NULL WHERE id = '{}'", second));
    file.tamper(fmt::format("UPDATE runs SET key = '{}/2' WHERE id = '{}'", id, other));
    expected = {"comparison_manifest_invalid", "comparison_sibling_model_mismatch",
                "flow_version_not_identical",  "input_not_identical",
                "ledger_unverified",           "models_aliased",
                "response_model_mismatch"};
  }
  CHECK(reasons(project.show(report)) == expected);
}

}  // namespace
}  // namespace flow::test
