// Flows: what they reach, their bounds and their steps.
#include <set>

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
  const auto add = [](Names& names, const std::string& name) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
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

enum class Sequel : std::uint8_t { Stops, Succeeds, GoesOn };

/// The furthest that a flow can get from a handler. Going on is reaching a write or another pass.
Sequel sequel_of(const Program& program, const Callable& flow, const Handler& handler) {
  const auto& code = flow.body.code;
  auto furthest = Sequel::Stops;
  std::uint32_t inner_end = 0;
  // Every jump goes forward, so the lowest place is never reached again.
  for (std::set<std::uint32_t> ahead{handler.target}; !ahead.empty(); ahead.erase(ahead.begin())) {
    const auto place = *ahead.begin();
    const auto& at = code[place];
    if (at.op == Op::End && place >= inner_end) return Sequel::GoesOn;
    if (at.op == Op::Call) {
      if (program.summary(flow.sites[at.b].callee).can_write) return Sequel::GoesOn;
      for (const auto& each : flow.sites[at.b].handlers) ahead.insert(each.target);
    }
    if (at.op == Op::Return && at.b == 0) furthest = Sequel::Succeeds;
    if (at.opens_region()) inner_end = std::max(inner_end, at.c);
    if (at.info().operands[2] == Operand::Target) ahead.insert(at.c);
    if (at.falls_through() && place + 1 < code.size()) ahead.insert(place + 1);
  }
  return furthest;
}

class StepComparer {
 public:
  StepComparer(const Pair& pair, Changes& changes)
      : old_(pair.old_program), new_(pair.new_program), pair_(pair), changes_(changes) {}

  /// Gives the new name of each step that has one.
  std::map<std::string, std::string> run() {
    std::vector<const Site*> unmatched;
    for (const auto& site : pair_.after.sites) {
      if (!match(site, true)) unmatched.push_back(&site);
    }
    for (const auto* site : unmatched) {
      if (!match(*site, false)) describe_new(*site);
    }
    for (const auto& site : pair_.before->sites) {
      if (!names_.contains(site.name)) describe_removed(site);
    }
    return names_;
  }

 private:
  /// First by name and callee; then by callee alone, for a step that was renamed.
  bool match(const Site& site, bool by_name) {
    const auto& sites = pair_.before->sites;
    const auto old = std::ranges::find_if(sites, [&](const Site& each) {
      return (!by_name || each.name == site.name) &&
             old_[each.callee].name == new_[site.callee].name && !names_.contains(each.name);
    });
    if (old == sites.end()) return false;
    names_[old->name] = site.name;
    compare(*old, site);
    return true;
  }

  void compare(const Site& before, const Site& after) {
    const auto step = fmt::format("step `{}`", after.name);
    changes_.compare_gates(step, before.gate, after.gate);
    const auto undo_of = [](const Program& program, const Site& site) {
      return site.undo ? program[site.undo->callee].name : "";
    };
    if (undo_of(old_, before) != undo_of(new_, after)) {
      if (before.undo)
        changes_.add(Widens, "{} is no longer undone by `{}`", step, undo_of(old_, before));
      if (after.undo)
        changes_.add(Widens, "{} can now also write `{}`, as its undo", step, undo_of(new_, after));
    } else if (before.undo && after.undo &&
               meaning_of(*pair_.before, before.undo->arguments) !=
                   meaning_of(pair_.after, after.undo->arguments)) {
      changes_.add(Widens, "{} is undone with other arguments", step);
    }
    // A write that is refused does not happen whatever follows, but a gate that stands alone can be
    // walked around.
    if (!is_safeguard(new_, after)) return;
    for (const auto& handler : after.handlers) {
      if (handler.outcome == kSuccess) continue;
      const auto old = std::ranges::find(before.handlers, handler.outcome, &Handler::outcome);
      const auto was =
          old == before.handlers.end() ? Sequel::Stops : sequel_of(old_, *pair_.before, *old);
      if (const auto now = sequel_of(new_, pair_.after, handler); now > was) {
        changes_.add(Widens, "can now {} after {} ends as `{}`",
                     now == Sequel::GoesOn ? "go on" : "succeed", step, handler.outcome);
      }
    }
  }

  static bool is_safeguard(const Program& program, const Site& site) {
    const auto& reach = program.summary(site.callee);
    return !reach.can_write && (site.gate || program[site.callee].is_boardroom() ||
                                (reach.can_wait && program[site.callee].via == Via::Flow));
  }

  void describe_new(const Site& site) {
    const auto& callee = new_[site.callee].name;
    const auto gate = site.gate ? "with the approval of " + describe(*site.gate)
                                : "with no approval at that step";
    if (new_.summary(site.callee).can_write)
      changes_.add(Widens, "has a new step `{}` that can write, through `{}`, {}", site.name,
                   callee, gate);
    if (is_safeguard(new_, site)) changes_.add(Narrows, "has a new gate, step `{}`", site.name);
  }

  void describe_removed(const Site& site) {
    if (old_.summary(site.callee).can_write)
      changes_.add(Narrows, "no longer has the step `{}`, which could write", site.name);
    if (is_safeguard(old_, site))
      changes_.add(Widens, "no longer has the gate at step `{}`, which called `{}`", site.name,
                   old_[site.callee].name);
  }

  const Program& old_;
  const Program& new_;
  const Pair& pair_;
  Changes& changes_;
  std::map<std::string, std::string> names_;
};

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
  if (pair.before->is_boardroom()) return compare_boardroom(*pair.before, pair.after, changes);
  compare_contracts(pair, StepComparer(pair, changes).run(), changes);
  if (meaning_of(*pair.before, pair.before->body) == meaning_of(pair.after, pair.after.body) ||
      (!changes.empty() && after.writes.empty()))
    return;
  changes.add(
      Neutral, "its logic has changed{}",
      after.writes.empty() ? "" : ", which may change when it writes and what; read the source");
}

}  // namespace flow::authority
