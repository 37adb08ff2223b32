// One command that decides several approvals of a run.
#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

struct Three : Project {
  Three()
      : Project(R"(
    flow last() { step c = note(text: "c") approve(by: "chief") }
    flow main() {
      parallel {
        step a = note(text: "a") approve(by: "editor")
        step b = note(text: "b") approve(by: "editor")
        step c = last()
      }
    })") {}

  Names ids = column(run()["waiting"], "id");
};

TEST_CASE_METHOD(Three, "several approvals are given at once, in a run and its children") {
  CHECK(vm({"approve", ids[0], ids[2], ids[0], ids[1], "--reason", "all seen"})["status"] ==
        "completed");
  CHECK(sorted(notes()) == Names{"a", "b", "c"});
  CHECK(verifies());
}

TEST_CASE_METHOD(Three, "rejecting several goes past those that the first one withdraws") {
  CHECK(vm({"reject", ids[0], ids[1], ids[2]})["status"] == "blocked");
  CHECK(notes().empty());
}

TEST_CASE_METHOD(Three, "nothing is decided unless all are open, and of one run") {
  const auto elsewhere = first_wait(run());
  CHECK(error_code(vm({"approve", ids[0], elsewhere})) == "usage");
  CHECK(error_code(vm({"approve", ids[0], ids[1] + "99"})) == "not_pending");
  CHECK(notes().empty());
  CHECK(vm({"approvals"}).items().size() == 6);
}

TEST_CASE_METHOD(Three, "decisions stop at one that is refused, and those before it take effect") {
  const auto reply =
      vm({"approve", ids[0], ids[2], ids[1]}, token("someone", {"--role", "editor"}));
  CHECK(error_code(reply) == "not_allowed");
  CHECK(reply["error"]["message"].text().starts_with(ids[2] + ": "));
  CHECK(notes() == Names{"a"});
  CHECK(column(vm({"approvals"}), "id") == Names{ids[1], ids[2]});
}

TEST_CASE("an approval that an earlier one withdraws is refused by name, and writes nothing") {
  const Project project(R"(
    flow child() { step saved = note(text: "too late") approve() }
    flow main() {
      parallel {
        if true {
          step stop = human.approve(message: "Stop?")
          return
        }
        step rest = child()
      }
    })");
  const auto ids = column(project.run()["waiting"], "id");
  const auto reply = project.vm({"approve", ids.at(0), ids.at(1)});
  CHECK(reply["error"]["message"].text().starts_with(ids[1] + ": "));
  CHECK(project.notes().empty());
  CHECK(sorted(project.statuses()) == Names{"cancelled", "completed"});
}

}  // namespace
}  // namespace flow::test
