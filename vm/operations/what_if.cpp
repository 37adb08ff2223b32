#include "vm/operations/what_if.h"

#include "vm/base/conform.h"
#include "vm/base/json.h"
#include "vm/bytecode/manifest.h"
#include "vm/core/reply.h"
#include "vm/operations/stand_ins.h"
#include "vm/operations/timeline.h"

namespace flow {
namespace {

/// A call's place in a tree of runs, the same in any program that has such a step:
/// "minutes/vote[2]".
std::string place_of(const std::string& outer, std::string_view purpose, std::string_view site,
                     const Value& pass) {
  const auto step = std::string(site) + (pass.items().empty() ? "" : to_json(pass));
  return outer + (purpose == "step"   ? step
                  : purpose == "undo" ? "undo of " + step
                                      : std::string(purpose));
}

struct Placed {
  std::string place;
  Value entry;
  std::string flow;
};

/// A timeline's calls in order, each under a place of its own.
class Calls {
 public:
  explicit Calls(const Value& run) { add_all(run["timeline"], "", run["flow"].text()); }

  [[nodiscard]] const Placed* find(const std::string& place) const {
    const auto found = index_.find(place);
    return found != index_.end() ? &all[found->second] : nullptr;
  }

  std::vector<Placed> all;

 private:
  void add_all(const Value& timeline, const std::string& outer, const std::string& flow) {
    for (const auto& entry : timeline.items()) {
      if (entry["action"].is_null() || entry["kind"] == "confirm") continue;
      auto place = place_of(outer, entry["kind"].text(), entry["site"].text(),
                            entry["kind"] == "step" ? entry["pass"] : Value());
      if (entry["kind"] != "step") place += fmt::format(" {}", ++repeats_[place]);
      index_[place] = all.size();
      all.push_back({place, entry, flow});
      add_all(entry["calls"], place + "/", flow);
      add_all(entry["child"]["timeline"], place + "/", entry["action"].text());
    }
  }

  std::map<std::string, std::size_t> index_;
  std::map<std::string, int> repeats_;
};

Value last_note(const Value& entry, std::string_view what) {
  Value found;
  for (const auto& note : entry["notes"].items()) {
    if (note["what"] == what) found = note;
  }
  return found;
}

Value edits_of(const Value& entry) {
  auto edits = Value::record({});
  for (const auto& note : entry["notes"].items()) edits = edits.with(note["edits"].fields());
  return edits;
}

bool is_answered_from_record(const Callable& callable) {
  return leaves_the_process(callable.via) || callable.via == Via::Store ||
         callable.via >= Via::Clock;
}

std::set<CallableId> answered_from_record(const Program& program) {
  std::set<CallableId> ids;
  for (std::uint32_t i = 0; i < program.bundle().callables.size(); ++i) {
    if (is_answered_from_record(program[CallableId{i}])) ids.insert(CallableId{i});
  }
  return ids;
}

/// Plays the new program as far as the record has answers for it.
class Rehearsal {
 public:
  Rehearsal(Store& store, VirtualClock& clock, const Start& start, const Calls& recorded)
      : clock_(clock),
        program_(*start.program),
        recorded_(recorded),
        tree_(store, clock, start, answered_from_record(program_)) {}

  std::string play() {
    while (true) {
      const bool idle = tree_.work();
      tree_.commit();
      tree_.take_requests();
      bool answered = !idle;
      for (const auto& ref : open_calls(tree_))
        answered |= attempt([&] { return answer(ref); }).value_or(false);
      if (answered) continue;
      const auto deadline = tree_.next_deadline();
      const auto is_open = [&](const WaitRef& ref) { return tree_.find_wait(ref) != nullptr; };
      if (!deadline || !(tree_.next_timer() || std::ranges::any_of(expiring_, is_open)))
        return tree_.root();
      clock_.sleep_until(*deadline);
    }
  }

 private:
  const std::string& place(const std::string& run, CallId id) {
    auto& known = places_[{run, id}];
    if (!known.empty()) return known;
    const auto& state = tree_.run(run).state;
    const auto& call = state.calls.at(id);
    std::string outer;
    if (call.parent != CallId{}) {
      outer = place(run, call.parent) + "/";
    } else if (const std::string parent(parent_of(run)); !parent.empty()) {
      outer = place(parent, tree_.find_wait({parent, number_in(run)})->call) + "/";
    }
    const bool is_step = call.purpose == Purpose::Step;
    known = place_of(outer, name_of(call.purpose), site_name(program_[state.flow], call.pc),
                     is_step ? List(call.path.begin(), call.path.end()) : List());
    if (!is_step) known += fmt::format(" {}", ++repeats_[known]);
    return known;
  }

  bool answer(const WaitRef& ref) {
    const auto* open = tree_.find_wait(ref);
    if (open == nullptr || expiring_.contains(ref)) return false;
    const auto wait = *open;
    const auto& call = tree_.run(ref.run).state.calls.at(wait.call);
    const auto& callee = program_[call.callee];
    const auto where = place(ref.run, wait.call);
    const auto* then = recorded_.find(where);
    if (then == nullptr || then->entry["action"] != callee.name ||
        then->entry["arguments"] != call.proposed)
      return false;
    const auto& entry = then->entry;
    if (wait.kind == WaitKind::Request) return answer_request(ref, call, where, entry);
    if (wait.kind != WaitKind::Approval && wait.kind != WaitKind::Signal) return false;
    if (entry["outcome"] == kExpired) return wait.due && expiring_.insert(ref).second;
    if (wait.kind == WaitKind::Approval) return decide(ref, call, entry);
    if (entry["outcome"] != kSuccess) return false;
    tree_.deliver(ref.run, {.kind = EventKind::Signalled,
                            .label = call.arguments["name"].text(),
                            .payload = Value::record({{"value", entry["value"]}})});
    return true;
  }

  bool decide(const WaitRef& ref, const Call& call, const Value& entry) {
    const auto rejection = last_note(entry, "rejected");
    const auto note = rejection.is_null() ? last_note(entry, "approved") : rejection;
    if (note.is_null()) return false;
    auto decision = Value::record({{"by", note["by"]}, {"reason", note["reason"]}});
    if (program_[call.callee].via == Via::Question)
      decision = decision.with({{"answer", entry["value"]}});
    if (const auto edits = edits_of(entry); !edits.fields().empty())
      decision = decision.with({{"edits", edits}});
    decide_as_anyone(tree_, ref.run, tree_.find_wait(ref)->call, rejection.is_null(), decision);
    return true;
  }

  bool answer_request(const WaitRef& ref, const Call& call, const std::string& where,
                      const Value& entry) {
    const auto& outcome = entry["outcome"].text();
    auto reply = pretended_reply(program_[call.callee], outcome, entry["value"]);
    const auto* tool = recorded_.find(fmt::format("{}/tool {}", where, call.talk.tool_calls + 1));
    if (tool != nullptr) {
      reply = pretended_turn({Value::record(
          {{"name", tool->entry["action"]}, {"arguments", tool->entry["arguments"]}})});
    } else if (outcome == kError ? entry["value"]["code"] == "cancelled"
                                 : program_[call.callee].outcome_type(outcome) == nullptr) {
      return false;
    }
    tree_.deliver(ref.run, reply.to_event(ref.number));
    return true;
  }

  VirtualClock& clock_;
  const Program& program_;
  const Calls& recorded_;
  RunTree tree_;
  std::map<std::pair<std::string, CallId>, std::string> places_;
  std::map<std::string, int> repeats_;
  std::set<WaitRef> expiring_;
};

/// Says how the calls of the two runs differ.
class Comparer {
 public:
  Comparer(const Program& old_program, const Program& new_program)
      : old_(old_program), new_(new_program) {}

  void compare(const Calls& recorded, const Calls& rehearsed) {
    for (const auto& now : rehearsed.all) {
      const auto* then = recorded.find(now.place);
      const auto message =
          then != nullptr ? difference(*then, now)
                          : fmt::format("it would call `{}` with {}, which the run did not",
                                        now.entry["action"].text(), shown(now.entry["arguments"]));
      if (!message.empty())
        add(now.place, now.entry["at"], then != nullptr ? then->entry["at"] : Value(), message);
    }
  }

  void add_skipped(const Calls& recorded, const Calls& rehearsed) {
    std::string inside;
    for (const auto& then : recorded.all) {
      if (rehearsed.find(then.place) != nullptr ||
          (!inside.empty() && then.place.starts_with(inside)))
        continue;
      inside = then.place + "/";
      add(then.place, {}, then.entry["at"],
          fmt::format("it would not call `{}`, which the run did", then.entry["action"].text()));
    }
  }

  void add(const Value& step, const Value& at, const Value& recorded_at,
           const std::string& message) {
    differences.push_back(Value::record(
        {{"step", step}, {"at", at}, {"recorded_at", recorded_at}, {"message", message}}));
  }

  static std::string shown(const Value& value) { return preview(value, 200); }

  List differences;

 private:
  static const Callable& named(const Program& program, const std::string& name) {
    return program[program.find(name).value_or(CallableId{})];
  }

  static Value gate(const Program& program, const Placed& call) {
    const auto& sites = named(program, call.flow).sites;
    const auto site = std::ranges::find(sites, call.entry["site"].text(), &Site::name);
    if (site == sites.end() || call.entry["kind"] == "undo") return {};
    const auto& found = call.entry["kind"] == "tool" ? program[site->callee].tool_gate : site->gate;
    return found ? to_value(*found) : Value();
  }

  [[nodiscard]] std::string difference(const Placed& then, const Placed& now) const {
    const auto& action = now.entry["action"].text();
    if (then.entry["action"] != action)
      return fmt::format("it would call `{}`, not `{}`", action, then.entry["action"].text());
    if (then.entry["arguments"] != now.entry["arguments"]) {
      return fmt::format("it would give `{}` {}, not {}", action, shown(now.entry["arguments"]),
                         shown(then.entry["arguments"]));
    }
    if (const auto before = gate(old_, then), after = gate(new_, now); before != after) {
      if (after.is_null()) return "it would go ahead without the approval that the run needed";
      return fmt::format("it would need the approval {}, {}", shown(after),
                         before.is_null() ? "where the run needed none" : "not " + shown(before));
    }
    const auto& callee = named(new_, action);
    const auto print = [&](const Program& program) {
      return program.fingerprint(program.find(action).value_or(CallableId{}));
    };
    if ((leaves_the_process(callee.via) || callee.via == Via::Store) &&
        print(old_) != print(new_)) {
      return fmt::format(
          "`{}` has changed, so it would send another request; from here on the recorded answer "
          "stands in",
          action);
    }
    // A subflow's result differs because of something inside it, and who approved is pretended.
    const bool own_result = callee.via != Via::Flow && callee.via != Via::Approval &&
                            !now.entry["outcome"].is_null() && !then.entry["outcome"].is_null();
    if (own_result && (then.entry["outcome"] != now.entry["outcome"] ||
                       then.entry["value"] != now.entry["value"])) {
      return fmt::format("`{}` would give {}, not {}", action, shown(now.entry["value"]),
                         shown(then.entry["value"]));
    }
    return "";
  }

  const Program& old_;
  const Program& new_;
};

std::string ending_of(const Value& run) {
  if (run["status"] == "completed")
    return fmt::format("{} with {}",
                       run["outcome"] == kSuccess ? "completed" : run["outcome"].text(),
                       Comparer::shown(run["output"]));
  return run["status"].text() +
         (run["error"].is_null() ? "" : " with " + run["error"]["code"].text());
}

}  // namespace

Value replay_against(Workspace& workspace, const std::string& run, const ProgramRef& program) {
  auto& store = workspace.existing_store();
  const auto then = show_run(store, run, true);
  const auto old = History(store, root_of(run)).replay_all(run);
  if (old.state.erased)
    fail("run_erased", "the payloads of run {} were erased, so it cannot be replayed", run);
  const auto flow = program->find(then["flow"].text());
  if (!flow || (*program)[*flow].via != Via::Flow)
    fail("unknown_flow", "the new program has no flow named `{}`", then["flow"].text());

  Comparer comparer(*old.code.program, *program);
  const auto input = conform(old.state.input, *(*program)[*flow].parameters, Strictness::Exact);
  if (input) {
    Store scratch(sql::open_in_memory());
    VirtualClock clock(old.state.started);
    const Calls recorded(then);
    const auto id = Rehearsal(scratch, clock,
                              {.program = program,
                               .flow = *flow,
                               .input = *input,
                               .by = Value::record({{"name", "the replay"}})},
                              recorded)
                        .play();
    const auto now = show_run(scratch, id, true, answered_from_record(*program));
    const Calls rehearsed(now);
    comparer.compare(recorded, rehearsed);
    const bool ends = !now["duration_ms"].is_null();
    if (ends) comparer.add_skipped(recorded, rehearsed);
    const bool same_ending = now["status"] == then["status"] && now["outcome"] == then["outcome"] &&
                             now["output"] == then["output"] &&
                             now["error"]["code"] == then["error"]["code"];
    if (ends && !same_ending)
      comparer.add(
          {}, now["error"]["at"], then["error"]["at"],
          fmt::format("it would end as {}; the run is {}", ending_of(now), ending_of(then)));
    if (!ends && comparer.differences.empty() && old.state.ended && then["status"] != "cancelled")
      comparer.add({}, {}, {}, "it would still be waiting where the run ended");
  } else {
    comparer.add({}, program->location(*flow, std::nullopt), {},
                 "it would refuse the run's input: " + input.error().to_string());
  }
  return Value::record({{"run", run},
                        {"same", comparer.differences.empty()},
                        {"differences", comparer.differences}});
}

}  // namespace flow
