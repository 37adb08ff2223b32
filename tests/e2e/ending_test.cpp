#include <chrono>
#include <thread>

#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

constexpr std::string_view kFamily = R"(
  flow grandchild(nap: duration) { sleep nap  step late = jot(text: "late") }
  flow child(nap: duration) { step below = grandchild(nap: nap) }
  flow asker() { step saved = note(text: "asked") approve(by: "editor") }
  flow main(nap: duration) {
    parallel {
      step sleeping = child(nap: nap)
      step asking = asker()
    }
  })";

TEST_CASE("cancelling a parent cancels its children at any depth, and closes their approvals") {
  const Project project(kFamily);
  const auto started = project.run(R"({"nap": "1h"})");
  const auto approval = column(project.vm({"approvals"}), "id").at(0);
  const auto cancelled = project.vm({"cancel", started["run"].text(), "--reason", "not needed"});
  CHECK_THAT(cancelled["error"]["message"].text(), Contains("not needed"));
  CHECK(project.statuses() == Names(4, "cancelled"));
  CHECK(project.vm({"approvals"}) == json("[]"));
  CHECK(error_code(project.vm({"approve", approval})) == "not_pending");
  CHECK(project.on("cancel", started) == cancelled);
  CHECK(project.on("resume", started) == cancelled);
  CHECK(project.notes().empty());
  CHECK(project.verifies());
}

TEST_CASE("a process that sits out a sleep stops when another cancels the run") {
  const Project project(kFamily);
  auto sleeper = project.start_run(R"({"nap": "59s"})");
  CHECK(project.on("cancel", project.root_once_waiting(4))["status"] == "cancelled");
  const auto stopped = sleeper.wait();
  CHECK(stopped.code == 1);
  CHECK(stopped.json()["status"] == "cancelled");
  CHECK(project.statuses() == Names(4, "cancelled"));
  CHECK(project.notes().empty());
}

TEST_CASE("cancelling a child ends its parent too, which is never stranded") {
  const Project project(kFamily);
  const auto started = project.run(R"({"nap": "1h"})");
  project.on("cancel", project.vm({"runs", "--flow", "grandchild"}).items().at(0));
  CHECK(error_code(project.on("show", started)) == "cancelled");
  CHECK(project.vm({"runs", "--status", "waiting"}) == json("[]"));
  CHECK(project.verifies());
}

TEST_CASE("cancelling a run that has completed changes nothing") {
  const Project project(R"(flow main() { step saved = jot(text: "a") undo jot(text: "undo") })");
  const auto ended = project.run();
  CHECK(project.on("cancel", ended) == ended);
  CHECK(project.notes() == Names{"a"});
}

TEST_CASE("a subflow that times out is cancelled, and its parent can handle that") {
  const Project project(R"(
    flow slow() -> string { sleep 50s  step late = jot(text: "late")  return "done" }
    flow main() -> string {
      step result = slow() timeout 300ms on error(problem) { yield problem.code }
      return result
    })");
  CHECK(project.run()["output"] == "timeout");
  CHECK(project.vm({"runs", "--status", "waiting"}) == json("[]"));
  CHECK(project.notes().empty());
  CHECK(project.verifies());
}

TEST_CASE("undo runs newest first, across subflows, when a run fails or is cancelled") {
  const Project project(R"(
    import std.human
    flow child() {
      step b = jot(text: "b") undo jot(text: "undo b")
      step c = jot(text: "c") undo jot(text: "undo c")
    }
    flow main() {
      step a = jot(text: "a") undo jot(text: "undo a")
      step below = child()
      step d = jot(text: "d") undo jot(text: "undo d")
      step gate = human.approve(message: "Go on?")
      fail "it broke"
    })");
  const auto started = project.run();
  SECTION("failed") { CHECK(project.approve(started)["status"] == "failed"); }
  SECTION("cancelled") { CHECK(project.on("cancel", started)["status"] == "cancelled"); }
  CHECK(project.notes() == Names{"a", "b", "c", "d", "undo d", "undo c", "undo b", "undo a"});
  CHECK(project.verifies());
}

TEST_CASE("a child that fails undoes its own writes once, and no others") {
  const Project project(R"(
    flow child() { step b = jot(text: "b") undo jot(text: "undo b")  fail "it broke" }
    flow main(give_up: bool) {
      step a = jot(text: "a") undo jot(text: "undo a")
      step below = child() on error { yield }
      assert !give_up, "gave up"
    })");
  SECTION("the parent goes on") {
    CHECK(project.run(R"({"give_up": false})")["status"] == "completed");
    CHECK(project.notes() == Names{"a", "b", "undo b"});
  }
  SECTION("the parent fails later") {
    CHECK(project.run(R"({"give_up": true})")["status"] == "failed");
    CHECK(project.notes() == Names{"a", "b", "undo b", "undo a"});
  }
}

TEST_CASE("an undo that fails is reported, and the older ones are still tried") {
  const Project project(R"(
    unattended write action shut(text: string) via store { collection: "x", write_enabled: false }
    flow main() {
      step a = jot(text: "a") undo jot(text: "undo a")
      step b = jot(text: "b") undo shut(text: "undo b")
      fail "it broke"
    })");
  const auto ended = project.run();
  CHECK(error_code(ended) == "undo_failed");
  CHECK_THAT(ended["error"]["message"].text(), Contains("`b`") && Contains("it broke"));
  CHECK(project.notes() == Names{"a", "b", "undo a"});
}

TEST_CASE("a run completes only with the evidence that its contract names") {
  const Project project(R"(
    flow main(save: bool, claim: bool) -> bool {
      step first = jot(text: "first") undo jot(text: "undo first")
      if save { step saved = jot(text: "saved") }
      return claim
    }
    contract honest for main { promise "It was saved" by effect at saved when result })");
  SECTION("met") { CHECK(project.run("{save: true, claim: true}")["output"] == true); }
  SECTION("not due") { CHECK(project.run("{save: false, claim: false}")["output"] == false); }
  SECTION("unmet") {
    const auto ended = project.run("{save: false, claim: true}");
    CHECK(error_code(ended) == "completion_unevidenced");
    CHECK_THAT(ended["error"]["message"].text(), Contains("It was saved"));
    CHECK(ended["output"] == Value());
    CHECK(project.notes() == Names{"first", "undo first"});
  }
  CHECK(project.verifies());
}

TEST_CASE("a rejected write is evidence of neither approval nor effect") {
  const std::string evidence = GENERATE("approval", "effect");
  const Project project(R"(
    flow main() { step saved = note(text: "a") approve(by: "editor") on rejected { return } }
    contract honest for main { promise "It was saved" by )" +
                        evidence + " at saved }");
  CHECK(error_code(project.vm({"reject", first_wait(project.run())})) == "completion_unevidenced");
}

TEST_CASE("an approval that comes after a deadline that ends its run writes nothing") {
  const auto [steps, code] = GENERATE(table<std::string, std::string>(
      {{"step asking = asker() timeout 300ms", "timeout"},
       {R"(step asking = asker()  step hasty = note(text: "b") approve(within: 300ms))",
        "approval_expired"}}));
  const Project project(R"(
    flow asker() { step saved = note(text: "late") approve(by: "editor") }
    flow main() { parallel { )" +
                        steps + R"( step pure = one() } }
    action one() -> int = 1)");
  const auto run = project.run();
  std::this_thread::sleep_for(std::chrono::milliseconds(301));
  for (const auto& wait : run["waiting"].items()) {
    if (wait["site"] == "saved") project.vm({"approve", wait["id"].text()});
  }
  CHECK(error_code(project.on("resume", run)) == code);
  CHECK(project.notes().empty());
}

}  // namespace flow::test
