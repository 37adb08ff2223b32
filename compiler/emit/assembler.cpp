#include "compiler/emit/assembler.h"

namespace flow::emit {
namespace {

using Kind = ir::Term::Kind;

template <class T>
std::uint32_t append(std::vector<T>& items, T item) {
  items.push_back(std::move(item));
  return static_cast<std::uint32_t>(items.size() - 1);
}

}  // namespace

std::uint32_t Pools::constant(const Value& value) {
  WireWriter key;
  key.write(value);
  const auto [found, added] = constants_.try_emplace(key.bytes, 0);
  if (added) found->second = append(owner.constants, value);
  return found->second;
}

std::uint32_t Pools::type(const TypeRef& type) { return append(owner.types, type); }
std::uint32_t Pools::loop(const Loop& loop) { return append(owner.loops, loop); }

Register Assembler::take(std::size_t count) {
  const auto first = next_;
  next_ += static_cast<Register>(count);
  routine_.registers = std::max(routine_.registers, next_);
  return first;
}

void Assembler::load_parameters(const ir::Callable& callable) {
  for (const auto* parameter : callable.variables) {
    place(parameter, take());
    add(Op::Field, find(parameter), pools.constant(parameter->name), kArguments);
  }
}

std::uint32_t Assembler::add(Op op, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  spans.push_back(at);
  const Instruction instruction{op, a, b, c};
  reachable_ = instruction.falls_through();
  return append(routine_.code, instruction);
}

void Assembler::jump(Jumps& pending) {
  if (reachable_) pending.push_back(add(Op::Jump));
}

void Assembler::land(const Jumps& jumps) {
  for (const auto from : jumps) routine_.code[from].c = entry();
}

std::uint32_t Assembler::entry() {
  reachable_ = true;
  return static_cast<std::uint32_t>(routine_.code.size());
}

Register Assembler::value_of(const ir::Term& term) {
  if (term.is(Kind::Variable)) return find(term.variable);
  const auto into = take();
  compute(term, into);
  return into;
}

Register Assembler::compute_all(std::span<const ir::Term* const> terms) {
  if (terms.size() == 1) return value_of(*terms.front());
  const auto first = take(terms.size());
  for (Register i = 0; i < terms.size(); ++i) compute(*terms[i], first + i);
  return first;
}

// `into` is written last, so a term may read the register that it is about to replace.
void Assembler::compute(const ir::Term& term, Register into) {
  const Temporaries temporaries(*this);
  const auto with_operands = [&](Op op, std::size_t b) {
    add(op, into, static_cast<std::uint32_t>(b), compute_all(term.operands));
  };
  switch (term.kind) {
    case Kind::Constant: add(Op::Const, into, pools.constant(term.value)); break;
    case Kind::Variable: add(Op::Move, into, find(term.variable)); break;
    case Kind::List: with_operands(Op::List, term.operands.size()); break;
    case Kind::Text: with_operands(Op::Text, term.operands.size()); break;
    case Kind::Record: with_operands(Op::Record, pools.constant(term.value)); break;
    case Kind::Field: with_operands(Op::Field, pools.constant(term.value)); break;
    case Kind::Native: with_operands(Op::Native, std::to_underlying(term.native)); break;
    case Kind::Check: with_operands(Op::Check, pools.type(term.type)); break;
    case Kind::Shape: with_operands(Op::Shape, pools.type(term.type)); break;
    case Kind::Conditional: compute_conditional(term, into); break;
    case Kind::Each: compute_each(term, into); break;
    case Kind::Bind:
      place(term.variable, value_of(*term.operands[0]));
      compute(*term.operands[1], into);
      break;
  }
}

void Assembler::compute_conditional(const ir::Term& term, Register into) {
  const auto to_otherwise = add(Op::JumpUnless, value_of(*term.operands[0]));
  compute(*term.operands[1], into);
  const auto to_end = add(Op::Jump);
  land({to_otherwise});
  compute(*term.operands[2], into);
  land({to_end});
}

void Assembler::compute_each(const ir::Term& term, Register into) {
  const auto list = take(2);
  compute(*term.operands[0], list);
  place(term.variable, list + 1);
  const auto opener = add(Op::Each, list, pools.loop({.stop_at = term.stop_at}));
  add(Op::End, value_of(*term.operands[1]));
  land({opener});
  add(Op::Move, into, list);
}

Routine Assembler::returning(const ir::Term& term) {
  at = term.span;
  add(Op::Return, value_of(term));
  return finish();
}

Routine Assembler::finish() {
  // The checker knows that every path has ended by now; the verifier wants to see it.
  if (reachable_) add(Op::Fail, kOutcome, pools.constant("unreachable"));
  return std::move(routine_);
}

}  // namespace flow::emit
