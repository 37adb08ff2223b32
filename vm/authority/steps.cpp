// A flow's steps: their gates, undos and handlers, and where they stand.
#include <ranges>

#include "vm/authority/changes.h"
#include "vm/authority/placement.h"

namespace flow::authority {
namespace {

using enum Direction;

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

  std::map<std::string, std::string> run() {
    match_sites();
    for (const auto& site : pair_.before->sites) {
      if (!names_.contains(site.name)) describe_removed(site);
    }
    compare_placements();
    compare_order();
    return names_;
  }

 private:
  /// First by name and callee; then by callee alone, for a step that was renamed.
  void match_sites() {
    std::map<std::string_view, const Site*> by_name;
    for (const auto& site : pair_.before->sites) by_name[site.name] = &site;
    std::vector<const Site*> unmatched;
    for (const auto& site : pair_.after.sites) {
      const auto* old = by_name[site.name];
      if (old != nullptr && old_[old->callee].name == new_[site.callee].name) {
        match(*old, site);
      } else {
        unmatched.push_back(&site);
      }
    }
    std::map<std::string_view, std::vector<const Site*>> by_callee;  // Each has its first last.
    for (const auto& site : std::views::reverse(pair_.before->sites)) {
      if (!names_.contains(site.name)) by_callee[old_[site.callee].name].push_back(&site);
    }
    for (const auto* site : unmatched) {
      auto& candidates = by_callee[new_[site->callee].name];
      if (candidates.empty()) {
        describe_new(*site);
      } else {
        match(*candidates.back(), *site);
        candidates.pop_back();
      }
    }
  }

  void match(const Site& old, const Site& site) {
    names_[old.name] = site.name;
    successors_[static_cast<std::uint32_t>(&old - pair_.before->sites.data())] =
        static_cast<std::uint32_t>(&site - pair_.after.sites.data());
    compare(old, site);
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
    // A refused write does not happen whatever follows, but a flow that calls this one may rely on
    // its gate.
    if (is_safeguard(new_, after) || (is_gate(new_, after) && !is_entry(new_, pair_.after)))
      compare_handlers(step, before, after);
  }

  void compare_handlers(const std::string& step, const Site& before, const Site& after) {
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

  /// A write must stay behind the gates that came before it, and in loops no longer than it was in.
  void compare_placements() {
    // Both flows' gates go by their new numbers, so that whole sets of them can be compared.
    GateNumbers kept;
    for (const auto& [old, now] : successors_) kept[now] = now;
    const auto before = placements_of(old_, *pair_.before, successors_);
    const auto after = placements_of(new_, pair_.after, kept);
    for (const auto& [old, now] : successors_) {
      const auto& write = pair_.after.sites[now];
      if (!new_.summary(write.callee).can_write) continue;
      changes_.compare_bound(fmt::format("the most passes through step `{}`", write.name),
                             before[old].passes, after[now].passes);
      Names lost;
      for (const auto bit : before[old].behind - after[now].behind) {
        // Writes that each have their own approval may come in any order.
        const auto& site = pair_.after.sites[GateState::of_bit(bit).site];
        const bool matters = !write.gate || is_safeguard(new_, site);
        if (matters && (lost.empty() || lost.back() != site.name)) lost.push_back(site.name);
      }
      if (!lost.empty())
        changes_.add(Widens, "step `{}` can now write before {} has passed", write.name,
                     quote_list(lost));
    }
  }

  /// Two steps that call the same thing could swap the arms of an `if`, and so their gates.
  void compare_order() {
    const auto calls_of = [](const Callable& flow) {
      std::vector<std::uint32_t> sites;
      for (const auto& at : flow.body.code) {
        if (at.op == Op::Call) sites.push_back(at.b);
      }
      return sites;
    };
    auto before = calls_of(*pair_.before);
    auto after = calls_of(pair_.after);
    std::set<std::uint32_t> kept;
    for (const auto& [old, now] : successors_) kept.insert(now);
    std::erase_if(before, [&](std::uint32_t site) { return !successors_.contains(site); });
    std::erase_if(after, [&](std::uint32_t site) { return !kept.contains(site); });
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      const auto& old = pair_.before->sites[before[i]];
      const auto& now = pair_.after.sites[after[i]];
      if (successors_[before[i]] == after[i] || old_[old.callee].name != new_[now.callee].name)
        continue;
      if (is_weaker(now.gate, old.gate))
        changes_.add(Widens, "step `{}` stands where step `{}` did, which needed {}", now.name,
                     old.name, describe(old.gate.value_or(Gate())));
    }
  }

  /// A gate that is there only to decide what follows.
  static bool is_safeguard(const Program& program, const Site& site) {
    return is_gate(program, site) && !program.summary(site.callee).can_write;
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
  std::map<std::uint32_t, std::uint32_t> successors_;  // From an old site to the new one.
};

}  // namespace

std::map<std::string, std::string> compare_steps(const Pair& pair, Changes& changes) {
  return StepComparer(pair, changes).run();
}

}  // namespace flow::authority
