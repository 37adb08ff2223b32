#include <filesystem>

#include "tests/support/project.h"
#include "tests/support/store_file.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSaver = R"(
  flow main(text: string) { step saved = note(text: text) approve(by: "editor") })";

/// As on a disk with no more room than this for any one file.
Finished flowvm_with_room(const Project& project, std::size_t bytes, Names arguments) {
  arguments.insert(arguments.begin(),
                   {"prlimit", fmt::format("--fsize={}", bytes), program_path("flowvm"), "--json"});
  return Process({std::move(arguments), project.path()}).wait();
}

}  // namespace

TEST_CASE("a long run resumes from its snapshot, or without it") {
  const Project project(R"(
    action add(a: int, b: int) -> int = a + b
    flow main() -> int {
      let total = repeat sum = { n: 0, total: 0 } limit 20000 {
        step added = add(a: sum.total, b: sum.n)
        continue { n: sum.n + 1, total: added }
      } on exhausted(last) { yield last.total }
      step saved = note(text: "${total}") approve(by: "editor")
      return total
    })");
  const auto run = project.run();
  const StoreFile store(project);
  REQUIRE(store.number("SELECT count(*) FROM snapshots") == 1);
  bool intact = true;
  SECTION("it is used: the first commit is not read again") {
    store.tamper("UPDATE commits SET events = x'00' WHERE first = 0");
    intact = false;
  }
  SECTION("deleted") { store.tamper("DELETE FROM snapshots"); }
  SECTION("damaged") { store.tamper("UPDATE snapshots SET bytes = substr(bytes, 2)"); }
  SECTION("empty") { store.tamper("UPDATE snapshots SET bytes = x''"); }
  CHECK(project.approve(run)["output"] == 199'990'000);
  CHECK(project.notes() == Names{"199990000"});
  CHECK(project.verifies() == intact);
}

TEST_CASE("a run killed in the middle of a long loop writes each record once") {
  const Project project(R"(
    flow main() { for n in 0.up_to(20000) limit 20000 { step saved = jot(text: "${n}") } })");
  auto process = project.start_run();
  wait_until([&] { return !project.statuses().empty(); });
  process.kill();
  CHECK(project.flowvm({"resume", "--all"}).code == 0);
  CHECK(project.statuses() == Names{"completed"});
  CHECK(StoreFile(project).query("SELECT count(*) || ' ' || count(DISTINCT value) FROM records") ==
        "20000 20000");
  CHECK(project.verifies());
}

TEST_CASE("checkpoint bloat: a 1 MB document carried through 500 steps is stored once") {
  const Project project(R"(
    type State = { document: string, n: int }
    action advance(state: State) -> State = { ...state, n: state.n + 1 }
    flow main(document: string) -> int {
      let last = repeat state: State = { document, n: 0 } limit 500 {
        step next = advance(state: state)
        continue next
      } on exhausted(left) { yield left }
      return last.n
    })");
  std::string document;
  while (document.size() < 1'000'000) document += fmt::format("line {} ", document.size());
  project.write("input.json", to_json(Value::record({{"document", document}})));
  CHECK(project.run("@input.json")["output"] == 500);
  CHECK(StoreFile(project).number(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") < 1'500'000);
  CHECK(project.verifies());
}

TEST_CASE("pure steps share one commit, and a waiting run is on disk when it is printed") {
  const Project project(R"(
    action double(n: int) -> int = n * 2
    flow main() {
      for n in 0.up_to(100) limit 100 { step doubled = double(n: n) }
      step saved = note(text: "a") approve(by: "editor")
    })");
  const auto run = project.run();
  const StoreFile store(project);
  CHECK(store.query("SELECT group_concat(run) FROM commits") == run["run"].text());
  CHECK(store.query("PRAGMA journal_mode") == "wal");
  CHECK(fs::status(project.path(".flow/store.db")).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a locked store can be read, and a decision is refused whole") {
  const Project project(kSaver);
  const auto run = project.run("text: a");
  const StoreFile other(project);
  other.query("BEGIN IMMEDIATE");
  for (const auto& refused :
       project.at_once({{"approve", first_wait(run), "--json"},
                        {"run", "main.flow", "--input", "text: b", "--json"}})) {
    CHECK(refused.code == 2);
    CHECK(error_code(refused.json()) == "store_locked");
  }
  CHECK(project.statuses() == Names{"waiting"});
  other.query("ROLLBACK");
  CHECK(project.approve(run)["status"] == "completed");
  CHECK(project.notes() == Names{"a"});
}

TEST_CASE("a full store says so, and nothing is half-written") {
  const Project project(kSaver);
  std::string text;
  while (text.size() < 500'000) text += std::to_string(text.size());
  project.write("large.json", to_json(Value::record({{"text", text}})));
  const Names start{"run", "main.flow", "--input", "@large.json"};
  const std::size_t room = GENERATE(1'000, 20'000, 200'000);
  CAPTURE(room);

  const auto not_started = flowvm_with_room(project, room, start);
  CHECK(not_started.code == 2);
  CHECK_THAT(not_started.err, Contains("is full"));
  CHECK(project.statuses().empty());

  const auto run = project.vm(start);
  CHECK_THAT(flowvm_with_room(project, room, {"approve", first_wait(run)}).err,
             Contains("is full"));
  CHECK(project.notes().empty());
  CHECK(project.approve(run)["status"] == "completed");
  CHECK(project.notes().size() == 1);
  CHECK(project.verifies());
}

TEST_CASE("a store that fills up in the middle of a run says how to go on") {
  const Project project(R"(
    flow main() { for n in 0.up_to(10000) limit 10000 { step saved = jot(text: "${n}") } })");
  const auto stopped = flowvm_with_room(project, 3'000'000, {"run", "main.flow"});
  CHECK(stopped.code == 1);
  CHECK_THAT(stopped.err, Contains("is full") && Contains("flowvm resume run_"));
  CHECK(project.verifies());
  CHECK(column(project.vm({"resume", "--all"}), "status") == Names{"completed"});
  CHECK(StoreFile(project).number("SELECT count(*) FROM records") == 10'000);
}

TEST_CASE("a file that is no store is refused and left as it was") {
  const Project project(kSaver);
  std::string why;
  SECTION("text") {
    project.write("other.db", "Minutes of the meeting, which somebody would like to keep.\n");
    why = "is not a database";
  }
  SECTION("a single byte, which SQLite takes for an empty database") {
    project.write("other.db", "1");
    why = "is not a database";
  }
  SECTION("another program's database") {
    StoreFile(project, "other.db").query("CREATE TABLE customers (name TEXT)");
    why = "another program's database";
  }
  SECTION("a later format") {
    project.vm({"token", "create", "first", "--store", "other.db"});
    StoreFile(project, "other.db").query("UPDATE flowvm SET format = 999");
    why = "has format 999";
  }
  SECTION("a store that was cut short") {
    project.vm({"token", "create", "first", "--store", "other.db"});
    fs::resize_file(project.path("other.db"), 5'000);
    why = "is corrupt";
  }
  const auto before = project.read("other.db");
  for (auto command : {Names{"run", "main.flow", "--input", "text: a"}, Names{"runs"}}) {
    command.insert(command.end(), {"--store", "other.db"});
    const auto refused = project.flowvm(command);
    CHECK(refused.code == 2);
    CHECK_THAT(refused.err, Contains("other.db") && Contains(why));
  }
  CHECK((project.read("other.db") == before));
}

}  // namespace flow::test
