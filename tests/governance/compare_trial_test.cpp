// What a comparison's runs do in place of writing and asking.
#include "tests/governance/compare_project.h"

namespace flow::test {
namespace {

Names assumed(const Value& report) {
  Names lines;
  for (const auto& each : report["assumed"].items())
    lines.push_back(each["step"].text() + " " + each["what"].text());
  return lines;
}

TEST_CASE("no write or undo is performed, and reads are") {
  const HttpServer shop([](const Received&, Responder& out) { out.reply(200, R"("open")"); });
  const CompareProject project(R"(
    agent ask() -> string { model: "absent/x", prompt: "Well?" }
    type Payment = { id: string, amount: int }
    read action hours() -> string via http { connection: "shop", get: "/hours" }
    read action find(amount: int) -> Payment? via http { connection: "shop", get: "/paid" }
    write action pay(amount: int) -> Payment via http { connection: "shop", post: "/pay", confirm: find }
    write action refund(id: string) via http { connection: "shop", delete: "/pay/${id}" }
    write action tell() via mcp { connection: "unconfigured", tool: "tell" }
    write flow file_away() { step filed = note(text: "filed") }
    flow main() -> Payment {
      step open = hours()
      step paid = pay(amount: 7) approve(by: "finance", count: 2) undo refund(id: paid.id)
      step told = tell() approve(by: "sales")
      step kept = file_away() approve(by: "sales")
      step answer = ask()
      assert answer == "yes", "it was a no"
      return paid
    }
    contract settled for main { promise "It is paid" by effect at paid }
  )",
                               {says("yes"), says("no")});
  project.configure(fmt::format("connections:\n  shop: {{ base_url: \"{}\" }}\n", shop.url()));
  const auto report = project.compare();
  CAPTURE(report);
  REQUIRE(column(report["runs"], "status") == Names{"completed", "failed"});
  CHECK(report["runs"].items().at(0)["output"] == json(R"({"id": "assumed", "amount": 7})"));
  CHECK(assumed(report) == Names{"paid approval_assumed", "paid write_withheld",
                                 "told approval_assumed", "told write_withheld",
                                 "kept approval_assumed", "kept/filed write_withheld",
                                 "undo refund write_withheld"});
  REQUIRE(shop.requests().size() == 2);
  for (const auto& request : shop.requests()) CHECK(request.target == "/hours");
  CHECK(project.notes().empty());
  CHECK(project.vm({"approvals"}) == json("[]"));
  CHECK(project.verifies());
  CHECK(project.flowvm({"reindex"}).code == 0);
  CHECK(project.notes().empty());
  CHECK(project.show(report) == report);

  const auto run = report["runs"].items().at(0)["run"].text();
  CHECK_THAT(project.flowvm({"show", run}).out, Contains("A trial of mock/a") &&
                                                    Contains("the write was withheld") &&
                                                    !Contains("written, with the key"));
  CHECK(error_code(project.vm({"rerun", run})) == "invalid_input");
  REQUIRE(project.flowvm({"export", run, "-o", "trial.flowp"}).code == 0);
  const auto pack = project.vm({"verify", "trial.flowp"});
  CHECK(pack["writes"] == json("[]"));
  CHECK(pack["approvals"] == json("[]"));
  CHECK_THAT(to_json(pack["not_proven"]), Contains("This is a trial"));
}

Move plays_every_part(const Received& request) {
  if (request.body.contains("Vote now")) return says(R"({"approve": true})");
  if (request.body.contains("It is noted")) {
    return says(R"({"assessment": "", "promises": [
      {"promise": 1, "reason": "", "unevidenced": false, "anchors": ["effect:jotted:1"]}]})");
  }
  if (request.body.contains("Delegate") && !request.body.contains("tool_call_id"))
    return {.calls = {{"inner", "{}"}, {"note", R"({"text": "by a tool"})"}}};
  return says("Fine.");
}

TEST_CASE("the model reaches subflows, members, editors, judges and tools") {
  const CompareProject project(R"(
    type Vote = { approve: bool }
    agent legal() -> Vote { model: "absent/legal", prompt: "Vote now" }
    agent finance() -> Vote { model: "absent/finance", prompt: "Vote now, please" }
    agent editor(affirmative: int) -> string { model: "absent/editor", prompt: "Sum up" }
    boardroom board() { members: [legal, finance], affirm: vote => vote.approve, quorum: 2, editor: editor }
    agent helper() -> string { model: "absent/helper", prompt: "Help" }
    flow inner() -> string { step helped = helper()  return helped }
    skill office { instructions: "Use these.", grants: [inner, note] }
    agent boss() -> string {
      model: "absent/boss", prompt: "Delegate", skills: [office], max_tool_calls: 2, approve: { by: "ops" },
    }
    agent referee(dossier: string) -> string { model: "absent/judge", prompt: dossier }
    flow main() {
      step minutes = board() on no_quorum { fail "no quorum" }
      step nested = inner()
      step done = boss()
      step jotted = jot(text: "done")
    }
    contract kept for main { judge: referee, promise "It is noted" by effect at jotted }
  )",
                               plays_every_part);
  const auto report = project.compare();
  CAPTURE(report);
  CHECK(column(report["runs"], "status") == Names(2, "completed"));
  CHECK(reasons(report).empty());
  CHECK(report["displaced"].items().size() == 6);
  Names expected(8, "a");
  expected.insert(expected.end(), 8, "b");
  CHECK(project.asked() == expected);
  CHECK(report["runs"].items().at(0)["model_calls"] == 8);
  CHECK(report["invariance"]["guard_trace"]["holds"] == true);
  CHECK(assumed(report) == Names{"done/tool note approval_assumed", "done/tool note write_withheld",
                                 "jotted write_withheld"});
  CHECK(project.notes().empty());
  CHECK(project.verifies());
}

TEST_CASE("gates, questions and signals get stand-ins that fit their types") {
  const CompareProject project(R"(
    import std.human
    import std.signal
    agent ask() -> string { model: "absent/x", prompt: "Well?" }
    type Form = {
      size: "small" | "large", count: int(min: 3), short: string(max: 2), day: string(format: "date"),
      flags: [bool](min: 2), remark: string?,
    }
    flow main() -> json {
      step gate = human.approve(message: "Go on?")
      step form: Form = human.ask(question: "Which?")
      step code: string(pattern: "^[0-9]+$") = signal.wait(name: "code")
      step answer = ask()
      return { by: gate.by, form }
    }
  )",
                               {says("yes")});
  const auto report = project.compare();
  CAPTURE(report);
  CHECK(report["runs"].items().at(0)["output"] == json(R"({"by": ["assumed"], "form": {
    "size": "small", "count": 3, "short": "as", "day": "1970-01-01", "flags": [true, true],
    "remark": null}})"));
  CHECK(assumed(report) == Names{"gate approval_assumed", "form answer_assumed",
                                 "code signal_assumed", "code stand_in_unfit"});
  CHECK(project.verifies());
}

TEST_CASE("a write that its own definition denies is denied in a trial too") {
  const CompareProject project(R"(
    agent ask() -> string { model: "absent/x", prompt: "Well?" }
    unattended write action save() via store { collection: "notes", write_enabled: false }
    flow main() { step answer = ask()  step saved = save() }
  )",
                               {says("yes")});
  CHECK(column(project.compare()["runs"], "error_code") == Names(2, "action_blocked"));
}

}  // namespace
}  // namespace flow::test
