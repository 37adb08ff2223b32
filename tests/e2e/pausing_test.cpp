#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

TEST_CASE("a run that pauses in each pass of a loop keeps the list's order") {
  const auto [width, open] =
      GENERATE(table<std::string, std::size_t>({{"", 1}, {"parallel 3", 3}}));
  const Project project(R"(
    flow main(names: [string]) -> [string] {
      let done = for name in names limit 10 )" +
                        width + R"( {
        step saved = note(text: name) approve(by: "editor")
        yield name.upper()
      }
      return done
    })");
  const auto started = project.run(R"({"names": ["a", "b", "c", "d", "a"]})");
  CHECK(started["waiting"].items().size() == open);
  CHECK(project.approve_to_the_end(started)["output"] == json(R"(["A", "B", "C", "D", "A"])"));
  CHECK(sorted(project.notes()) == Names{"a", "a", "b", "c", "d"});
  CHECK(project.verifies());
}

TEST_CASE("a list longer than a loop's limit fails before the first pass") {
  const Project project(R"(
    flow main(names: [string]) { for name in names limit 2 { step saved = jot(text: name) } })");
  CHECK(project.run(R"({"names": ["a", "b", "c"]})")["status"] == "failed");
  CHECK(project.notes().empty());
}

TEST_CASE("a repeat carries its state across pauses") {
  const Project project(R"(
    flow main() -> int {
      let last = repeat n = 1 limit 3 {
        step saved = note(text: "pass ${n}") approve(by: "editor")
        continue n * 2
      } on exhausted(left) { yield left }
      return last
    })");
  CHECK(project.approve_to_the_end(project.run())["output"] == 8);
  CHECK(project.notes() == Names{"pass 1", "pass 2", "pass 4"});
  CHECK(project.verifies());
}

TEST_CASE("parallel branches pause apart, at any depth of subflows") {
  const Project project(R"(
    flow inner(text: string) -> string {
      step saved = note(text: text) approve(by: "editor")
      return "${text}!"
    }
    flow middle(text: string) -> string {
      step result = inner(text: text)
      return "<${result}>"
    }
    flow main() -> string {
      parallel {
        step deep = middle(text: "deep")
        step shallow = inner(text: "shallow")
        step own = note(text: "own") approve(by: "editor")
      }
      step after = jot(text: "after")
      return "${deep} ${shallow}"
    })");
  const auto started = project.run();
  CHECK(started["waiting"].items().size() == 3);
  const auto partly = project.approve(started);
  CHECK(partly["waiting"].items().size() == 2);
  CHECK(project.notes() == Names{"own"});
  CHECK(project.approve_to_the_end(partly)["output"] == "<deep!> shallow!");
  CHECK(sorted(project.notes()) == Names{"after", "deep", "own", "shallow"});
  CHECK(project.statuses() == Names(4, "completed"));
  CHECK(project.verifies());
}

constexpr std::string_view kSlowBoardroom = R"(
  action quick(nap: duration) -> bool = true
  flow slow(nap: duration) -> bool { sleep nap  return true }
  flow doubter(nap: duration) -> bool { sleep nap  return false }
  flow broken(nap: duration) -> bool { sleep nap  fail "no opinion" }
  boardroom room(nap: duration) {
    members: [quick, slow, doubter, broken], affirm: vote => vote, quorum: 2,
  }
  flow main(nap: duration) -> [json] {
    step before = jot(text: "before")
    step minutes = room(nap: nap) on no_quorum { fail "no quorum" }
    step after = jot(text: "after")
    return [minutes.completed, minutes.failed, minutes.affirmative, minutes.dissenters]
  })";

TEST_CASE("a run killed before a boardroom's barrier ends as an uninterrupted one does") {
  const Project calm(kSlowBoardroom);
  const auto expected = calm.run(R"({"nap": "1ms"})")["output"];
  CHECK(expected == json(R"([3, 1, 2, ["doubter"]])"));

  const Project project(kSlowBoardroom);
  auto process = project.start_run(R"({"nap": "2s"})");
  wait_until([&] { return !project.statuses().empty(); });
  process.kill();
  CHECK(project.on("resume", project.vm({"runs", "--roots"}).items().at(0))["output"] == expected);
  CHECK(project.notes() == Names{"before", "after"});
  CHECK(project.verifies());
}

TEST_CASE("every member of a boardroom begins before any of them is due to end") {
  const Project project(kSlowBoardroom);
  const auto timers = project.run(R"({"nap": "1h"})")["waiting"];
  REQUIRE(sorted(column(timers, "flow")) == Names{"broken", "doubter", "slow"});
  CHECK(sorted(column(timers, "since")).back() < sorted(column(timers, "due")).front());
}

TEST_CASE("a long timer is rows on disk, and resuming early does not move it") {
  const Project project(R"(flow main() { sleep 2h  step late = jot(text: "late") })");
  const auto started = project.run();
  CHECK(column(started["waiting"], "kind") == Names{"timer"});
  CHECK(project.on("resume", started) == started);
  CHECK(project.vm({"resume", "--all"}) == Value(List{started}));
  CHECK(project.notes().empty());
}

TEST_CASE("two processes that resume one sleeping run write once") {
  const Project project(R"(flow main() { sleep 1s  step late = jot(text: "late") })");
  auto first = project.start_run();
  wait_until([&] { return !project.statuses().empty(); });
  const auto second = project.on("resume", project.vm({"runs"}).items().at(0));
  CHECK(second["status"] == "completed");
  CHECK(first.wait().json() == second);
  CHECK(project.notes() == Names{"late"});
}

TEST_CASE("the clock and randomness are the same after a pause as before it") {
  const Project project(R"(
    import std.clock
    import std.random
    flow main() -> string {
      step now = clock.now()
      step id = random.uuid()
      step before = jot(text: "${now.millis} ${id}")
      step gate = note(text: "gate") approve(by: "editor")
      return "${now.millis} ${id}"
    })");
  const auto ended = project.approve(project.run());
  CHECK(project.notes() == Names{ended["output"].text(), "gate"});
  CHECK(project.approve(project.run())["output"] != ended["output"]);
}

TEST_CASE("resume runs the step again: a restart between two questions repeats nothing") {
  const Project project(R"(
    import std.human
    flow main() -> [string] {
      step ticket = jot(text: "ticket")
      step a: string = human.ask(question: "A?")
      step b: string = human.ask(question: "B?")
      return [a, b]
    })");
  auto run = project.run();
  for (const auto* site : {"a", "b"}) {
    run = project.on("resume", run);
    CHECK(column(project.vm({"approvals"}), "site") == Names{site});
    run = project.vm({"approve", first_wait(run), "--answer", site});
  }
  CHECK(run["output"] == json(R"(["a", "b"])"));
  CHECK(column(project.on("show", run)["timeline"], "site") == Names{"ticket", "a", "b"});
  CHECK(project.notes() == Names{"ticket"});
}

TEST_CASE("a paused run goes on with its own bundle after the source has changed") {
  const Project project(R"(
    flow main() -> int { step saved = note(text: "old") approve(by: "editor")  return 1 })");
  const auto started = project.run();
  project.write("main.flow", "flow main() -> int { return 2 }");
  CHECK(project.run()["output"] == 2);
  CHECK(project.approve(started)["output"] == 1);
}

}  // namespace flow::test
