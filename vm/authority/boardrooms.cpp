// Boardrooms: who votes, how many must affirm, and what counts as a yes.
#include <ranges>

#include "vm/authority/changes.h"

namespace flow::authority {
namespace {

/// The code of `affirm`. Each member's `on success` has a copy, which ends at the member's name.
/// Its registers and jumps are made relative, since they move with the number of members.
std::string rule_of(const Callable& boardroom) {
  const auto& code = boardroom.body.code;
  const auto call = std::ranges::find(code, Op::Call, &Instruction::op);
  if (call == code.end()) return "";
  const auto& handlers = boardroom.sites[call->b].handlers;
  const auto success = std::ranges::find(handlers, kSuccess, &Handler::outcome);
  if (success == handlers.end()) return "";

  const auto ends_rule = [&](std::size_t at) {
    return at + 2 >= code.size() || (code[at + 2].op == Op::Record && code[at + 2].a == call->a);
  };
  Routine rule;
  for (std::size_t at = success->target; !ends_rule(at); ++at) {
    auto operands = code[at].operands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      auto& operand = operands[i];
      const auto kind = code[at].info().operands[i];
      const bool is_register =
          kind == Operand::Register || kind == Operand::Pair || kind == Operand::Run;
      if (kind == Operand::Target) operand -= success->target;
      if (is_register && operand >= call->a) operand = ~(operand - call->a);
    }
    rule.code.push_back({code[at].op, operands[0], operands[1], operands[2]});
  }
  return meaning_of(boardroom, rule);
}

}  // namespace

void compare_boardroom(const Pair& pair, Changes& changes) {
  using enum Direction;
  const auto& before = *pair.before;
  const auto& after = pair.after;
  if (!after.is_boardroom())
    return changes.add(Widens, "is no longer a boardroom, so no quorum is counted");
  const auto members = after.settings["members"].texts();
  const auto old_members = before.settings["members"].texts();
  const auto quorum = after.settings["quorum"].integer();
  const auto old_quorum = before.settings["quorum"].integer();
  // It is no easier to pass if every yes that does must include the old quorum of old members.
  const auto newcomers = std::ranges::count_if(
      members, [&](const std::string& name) { return std::ranges::count(old_members, name) == 0; });
  if (quorum != old_quorum || !std::ranges::is_permutation(members, old_members)) {
    changes.add(quorum - newcomers < old_quorum ? Widens : Narrows,
                "needs {} of {}; it needed {} of {}", quorum, quote_list(members, "and"),
                old_quorum, quote_list(old_members, "and"));
  }
  // The members' steps come first, and then the editor's.
  for (const auto& seat : after.sites | std::views::take(std::ssize(members))) {
    const auto& name = pair.new_program[seat.callee].name;
    const auto old = pair.old_program.find(name);
    if (old && pair.old_program.fingerprint(*old) != pair.new_program.fingerprint(seat.callee))
      changes.add(Widens, "its member `{}` has changed, and may vote otherwise", name);
  }
  if (rule_of(before) != rule_of(after))
    changes.add(Widens, "has another rule for which votes are a yes");
}

}  // namespace flow::authority
