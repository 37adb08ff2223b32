// Actions and agents.
#include "vm/authority/changes.h"
#include "vm/base/json.h"

namespace flow::authority {
namespace {

using enum Direction;

/// "POST /refunds on `shop`"
std::string destination(const Callable& action) {
  const auto& settings = action.settings;
  if (action.via == Via::Knowledge) return "the sources in this store";
  if (action.via == Via::Memory) return "the memories in this store";
  if (action.via == Via::Store)
    return fmt::format("the collection `{}`", settings["collection"].text());
  auto what = settings["method"].text() + " " + settings["path"].text();
  if (action.via == Via::Mcp) what = fmt::format("the tool `{}`", settings["tool"].text());
  if (action.via == Via::Browser) what = "a browser's " + join(settings["moves"].texts(), ", ");
  return fmt::format("{} on `{}`", what, settings["connection"].text());
}

void describe_new(const Callable& action, Changes& changes) {
  if (action.effect == Effect::Write) {
    changes.add(
        Widens, "is a new write, {}: {}{}",
        action.unattended ? "which nobody approves" : "behind approval", destination(action),
        action.untrusted.empty() ? ""
                                 : "; it takes untrusted " + quote_list(action.untrusted, "and"));
  } else if (const auto* why = action.settings.find("harmless")) {
    changes.add(Widens, "is a new call that counts as a read on its author's word, {}: {}",
                preview(*why, 200), destination(action));
  } else if (leaves_the_process(action.via)) {
    changes.add(Neutral, "is a new read: {}", destination(action));
  }
}

void compare_safeguards(const Pair& pair, Changes& changes) {
  const auto& before = *pair.before;
  const auto& after = pair.after;
  if (before.unattended != after.unattended) {
    changes.add(
        after.unattended ? Widens : Narrows, "{}",
        after.unattended ? "is now unattended: nobody approves it" : "is no longer unattended");
  }
  if (before.confirm.has_value() != after.confirm.has_value()) {
    changes.add(after.confirm ? Narrows : Widens, "{}",
                after.confirm ? "is now confirmed after it is sent"
                              : "is no longer confirmed after it is sent");
  }
  if (before.confirm && after.confirm &&
      pair.old_program.fingerprint(*before.confirm) !=
          pair.new_program.fingerprint(*after.confirm)) {
    changes.add(Widens, "is confirmed by a check that has changed, `{}`",
                pair.new_program[*after.confirm].name);
  }
  if (const auto& enabled = after.settings["write_enabled"];
      before.via == after.via && enabled != before.settings["write_enabled"]) {
    changes.add(enabled.is_true() ? Widens : Narrows, "is now {}",
                enabled.is_true() ? "enabled" : "disabled");
  }
  if (const auto& allowed = after.settings["allow"]; allowed != before.settings["allow"]) {
    const bool wider = std::ranges::any_of(allowed.items(), [&](const Value& path) {
      return std::ranges::count(before.settings["allow"].items(), path) == 0;
    });
    changes.add(wider ? Widens : Narrows,
                "its page may post to {} with no approval, where that was {}",
                preview(allowed, 200), preview(before.settings["allow"], 200));
  }
  if (const auto& selectors = after.settings["selectors"];
      selectors != before.settings["selectors"])
    changes.add(after.effect == Effect::Write ? Widens : Neutral, "finds its targets as {}",
                preview(selectors, 400));
  for (const auto* name : {"idempotency_header", "idempotency_window", "schema", "outcomes"}) {
    const auto& now = after.settings[name];
    if (now == before.settings[name]) continue;
    // The first two decide when a write is sent again; a pin keeps a tool from changing unseen.
    const bool wider = name == std::string_view("schema")
                           ? !before.settings[name].is_null()
                           : name != std::string_view("outcomes") &&
                                 !after.settings["idempotency_header"].is_null();
    changes.add(wider ? Widens : Neutral, "its `{}` is {}, where it was {}", name, preview(now),
                preview(before.settings[name]));
  }
}

bool is_granted(const Program& program, const Callable& action) {
  const auto id = program.find(action.name);
  return std::ranges::any_of(program.bundle().callables, [&](const Callable& agent) {
    return std::ranges::count(agent.grants, id) > 0;
  });
}

Names granted(const Program& program, const Callable* agent) {
  Names names;
  if (agent == nullptr) return names;
  for (const auto grant : agent->grants) names.push_back(program[grant].name);
  return names;
}

}  // namespace

void compare_action(const Pair& pair, Changes& changes) {
  const auto& after = pair.after;
  const bool writes = after.effect == Effect::Write;
  if (pair.before == nullptr || (writes && pair.before->effect != Effect::Write))
    return describe_new(after, changes);
  const auto& before = *pair.before;
  if (before.effect == Effect::Write && !writes) {
    return changes.add(leaves_the_process(after.via) ? Widens : Narrows,
                       "is no longer declared as a write, so its calls need no approval");
  }
  if (after.via == Via::Pure || after.via > Via::Browser) return;
  if (before.via == Via::Pure) return describe_new(after, changes);
  const bool can_change_things = writes || after.settings.find("harmless") != nullptr;
  if (destination(before) != destination(after)) {
    changes.add(can_change_things || is_granted(pair.new_program, after) ? Widens : Neutral,
                "goes to {}, where it went to {}", destination(after), destination(before));
  } else if (meaning_of(before, before.body) != meaning_of(after, after.body) &&
             after.via != Via::Store) {
    // An approver sees the arguments, and relies on the request that is made of them.
    changes.add(can_change_things ? Widens : Neutral, "builds its request in another way");
  }
  if (!can_change_things) return;
  compare_safeguards(pair, changes);
  compare_parameters(pair, changes);
}

void compare_agent(const Pair& pair, Changes& changes) {
  const auto& after = pair.after;
  if (pair.before == nullptr)
    changes.add(Neutral, "is new, on the model `{}`", after.settings["model"].text());
  changes.compare_sets(granted(pair.old_program, pair.before), granted(pair.new_program, &after),
                       "is now granted `{}`", "is no longer granted `{}`");
  if (pair.before == nullptr) return;
  const auto& before = *pair.before;
  const auto needs_gate = [&](CallableId id) { return pair.new_program[id].needs_approval(); };
  if (std::ranges::any_of(after.grants, needs_gate))
    changes.compare_gates("each of its writes", before.tool_gate, after.tool_gate);
  changes.compare_bound("its number of tool calls", before.settings["max_tool_calls"],
                        after.settings["max_tool_calls"]);
  changes.compare_bound("its number of output tokens", before.settings["max_output_tokens"],
                        after.settings["max_output_tokens"]);
  if (before.settings["model"] != after.settings["model"]) {
    changes.add(Neutral, "asks `{}`, where it asked `{}`", after.settings["model"].text(),
                before.settings["model"].text());
  }
  if (before.settings["instructions"] != after.settings["instructions"] ||
      meaning_of(before, before.body) != meaning_of(after, after.body)) {
    changes.add(Neutral, "has another prompt or other instructions");
  }
}

}  // namespace flow::authority
