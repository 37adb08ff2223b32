// Flows: what they reach, and their bounds.
#include "vm/authority/changes.h"

namespace flow::authority {
namespace {

using enum Direction;

struct Reach {
  Names writes;
  Names connections;
  Names providers;
  Cost most;
};

Reach reach_of(const Program& program, const Callable* flow) {
  if (flow == nullptr) return {};
  const auto& summary = summary_of(program, *flow);
  Reach reach{.most = summary.most};
  std::set<std::pair<const Names*, std::string>> listed;
  const auto add = [&](Names& names, const std::string& name) {
    if (!name.empty() && listed.emplace(&names, name).second) names.push_back(name);
  };
  for (const auto id : summary.outside) {
    const auto& reached = program[id];
    const auto& model = reached.settings["model"].text();
    if (reached.effect == Effect::Write) add(reach.writes, reached.name);
    add(reach.connections, reached.settings["connection"].text());
    add(reach.providers, model.substr(0, model.find('/')));
  }
  return reach;
}

}  // namespace

void compare_flow(const Pair& pair, Changes& changes) {
  const auto before = reach_of(pair.old_program, pair.before);
  const auto after = reach_of(pair.new_program, &pair.after);
  if (pair.before == nullptr) changes.add(Neutral, "is new");
  changes.compare_sets(before.writes, after.writes, "can now write through `{}`",
                       "can no longer write through `{}`");
  changes.compare_sets(before.connections, after.connections, "now uses the connection `{}`",
                       "no longer uses the connection `{}`");
  changes.compare_sets(before.providers, after.providers, "now sends data to the provider `{}`",
                       "no longer sends data to the provider `{}`");
  changes.compare_bound("the most writes in a run", before.most.writes, after.most.writes);
  changes.compare_bound("the most model calls in a run", before.most.model_calls,
                        after.most.model_calls);
  if (pair.before == nullptr) return;

  if (pair.after.effect == Effect::Write) compare_parameters(pair, changes);
  if (pair.before->is_boardroom()) return compare_boardroom(pair, changes);
  compare_contracts(pair, compare_steps(pair, changes), changes);
  if (meaning_of(*pair.before, pair.before->body) == meaning_of(pair.after, pair.after.body) ||
      (!changes.empty() && after.writes.empty()))
    return;
  changes.add(
      Neutral, "its logic has changed{}",
      after.writes.empty() ? "" : ", which may change when it writes and what; read the source");
}

}  // namespace flow::authority
