#include "vm/authority/placement.h"

#include <map>

#include "vm/base/limits.h"

namespace flow::authority {
namespace {

class Placer {
 public:
  Placer(const Program& program, const Callable& flow, const GateNumbers& numbers)
      : program_(program), flow_(flow), numbers_(numbers), placements_(flow.sites.size()) {}

  std::vector<Placement> run() && {
    walk(0, flow_.body.code.size(), {});
    return std::move(placements_);
  }

 private:
  /// What holds at each instruction that is still ahead.
  using Ahead = std::map<std::size_t, Gates>;

  static void reach(Ahead& ahead, std::size_t pc, const Gates& gates) {
    const auto [known, is_first] = ahead.try_emplace(pc, gates);
    if (!is_first) known->second &= gates;
  }

  /// Gives what holds at `end`. Jumps only go forward, so one pass in order is enough.
  Gates walk(std::size_t begin, std::size_t end, const Placement& around) {
    Ahead ahead{{begin, around.behind}};
    Gates of_branches;
    while (!ahead.empty() && ahead.begin()->first < end) {
      auto [pc, gates] = std::pair<std::size_t, Gates>(std::move(*ahead.begin()));
      ahead.erase(ahead.begin());
      const auto& at = flow_.body.code[pc];
      if (at.op == Op::Call) {
        cross_call(ahead, pc, {gates, around.passes});
        continue;
      }
      if (at.op == Op::Branch) {
        of_branches |= walk(pc + 1, at.c - 1, {gates, around.passes});
      } else if (at.opens_region()) {
        const std::int64_t limit = flow_.loops[at.b].limit;
        walk(pc + 1, at.c - 1, {gates, std::min(around.passes * limit, limits::kCostBound)});
      }
      if (at.op == Op::Join) gates |= std::exchange(of_branches, {});
      if (at.info().operands[2] == Operand::Target) reach(ahead, at.c, gates);
      if (at.falls_through() && !at.opens_region()) reach(ahead, pc + 1, gates);
    }
    return ahead[end];
  }

  void cross_call(Ahead& ahead, std::size_t pc, const Placement& here) {
    const auto index = flow_.body.code[pc].b;
    const auto& site = flow_.sites[index];
    placements_[index] = here;
    auto ended = here.behind;
    const auto number = numbers_.find(index);
    const bool gates = number != numbers_.end() && is_gate(program_, site);
    if (gates) ended.set(GateState{number->second, false}.bit());
    auto passed = ended;
    if (gates) passed.set(GateState{number->second, true}.bit());
    reach(ahead, pc + 1, passed);
    for (const auto& handler : site.handlers)
      reach(ahead, handler.target, handler.outcome == kSuccess ? passed : ended);
  }

  const Program& program_;
  const Callable& flow_;
  const GateNumbers& numbers_;
  std::vector<Placement> placements_;
};

}  // namespace

bool is_gate(const Program& program, const Site& site) {
  const auto& callee = program[site.callee];
  return site.gate || callee.is_boardroom() ||
         (program.summary(site.callee).can_wait && callee.via == Via::Flow);
}

std::vector<Placement> placements_of(const Program& program, const Callable& flow,
                                     const GateNumbers& numbers) {
  return Placer(program, flow, numbers).run();
}

}  // namespace flow::authority
