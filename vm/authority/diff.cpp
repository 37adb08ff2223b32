#include "vm/authority/diff.h"

#include "vm/authority/changes.h"
#include "vm/base/json.h"

namespace flow {
namespace {

using namespace authority;
using enum Direction;

std::string_view sort_of(const Callable& callable) {
  if (callable.via == Via::Flow) return callable.is_boardroom() ? "boardroom" : "flow";
  return callable.via == Via::Agent ? "agent" : "action";
}

std::string subject_of(const Callable& callable) {
  return fmt::format("{} `{}`", sort_of(callable), callable.name);
}

/// Its namesake in the other program, if that is the same sort of thing.
const Callable* counterpart(const Program& other, const Callable& callable) {
  const auto id = other.find(callable.name);
  const auto kind = [](const Callable& each) {
    return each.via == Via::Flow || each.via == Via::Agent ? each.via : Via::Pure;
  };
  return id && kind(other[*id]) == kind(callable) ? &other[*id] : nullptr;
}

void compare_callable(const Pair& pair, List& all) {
  const auto& after = pair.after;
  Changes changes(subject_of(after), all);
  if (after.via == Via::Agent) return compare_agent(pair, changes);
  if (after.via != Via::Flow) {
    compare_action(pair, changes);
    const bool computes = after.via == Via::Pure && pair.before != nullptr && changes.empty();
    if (computes && meaning_of(*pair.before, pair.before->body) != meaning_of(after, after.body))
      changes.add(Neutral, "computes something else");
    return;
  }
  compare_flow(pair, changes);
  const auto& reach = summary_of(pair.new_program, after);
  if (pair.before != nullptr && !reach.outside.empty() && is_entry(pair.new_program, after) &&
      !is_entry(pair.old_program, *pair.before)) {
    changes.add(Widens, "is now an entry point, where only other flows started it");
  }
}

void compare_triggers(const Program& before, const Program& after, List& all) {
  const auto describe = [](const Program& program, const Trigger& trigger) {
    const auto settings =
        trigger.settings.fields().empty() ? "" : " " + preview(trigger.settings, 400);
    return fmt::format("starts `{}` via {}{}", program[trigger.flow].name, trigger.via, settings);
  };
  const auto& old_triggers = before.bundle().triggers;
  const auto& new_triggers = after.bundle().triggers;
  for (const auto& trigger : new_triggers) {
    const auto old = std::ranges::find(old_triggers, trigger.name, &Trigger::name);
    if (old != old_triggers.end() && describe(before, *old) == describe(after, trigger) &&
        old->settings == trigger.settings)
      continue;
    Changes(fmt::format("trigger `{}`", trigger.name), all)
        .add(Widens, "{} {}", old == old_triggers.end() ? "is a new way in: it" : "now",
             describe(after, trigger));
  }
  for (const auto& trigger : old_triggers) {
    if (std::ranges::count(new_triggers, trigger.name, &Trigger::name) == 0)
      Changes(fmt::format("trigger `{}`", trigger.name), all).add(Narrows, "is gone");
  }
}

}  // namespace

Value diff_authority(const Program& before, const Program& after) {
  List all;
  for (const auto& callable : after.bundle().callables)
    compare_callable({before, after, counterpart(before, callable), callable}, all);
  for (const auto& callable : before.bundle().callables) {
    const bool had_authority = !summary_of(before, callable).outside.empty() &&
                               (callable.via <= Via::Browser || reads_the_library(callable.via));
    if (had_authority && counterpart(after, callable) == nullptr)
      Changes(subject_of(callable), all).add(Narrows, "is gone");
  }
  compare_triggers(before, after, all);

  const auto rank = [](const Value& change) {
    return change["effect"] == "widens" ? 0 : change["effect"] == "narrows" ? 1 : 2;
  };
  std::ranges::stable_sort(all, {}, rank);
  return Value::record({{"same", before.fingerprint() == after.fingerprint()},
                        {"widens", !all.empty() && rank(all.front()) == 0},
                        {"before", before.fingerprint().hex()},
                        {"after", after.fingerprint().hex()},
                        {"changes", all}});
}

}  // namespace flow
