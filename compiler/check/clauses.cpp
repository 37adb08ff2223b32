// A step's `approve`, `retry`, `timeout` and `undo`.
#include "compiler/check/declarations.h"
#include "compiler/check/flows.h"
#include "vm/base/limits.h"

namespace flow::check {

void FlowChecker::check_clauses(const ast::Step& syntax, ir::Step& step, const TypeRef& result) {
  llvm::StringMap<Span> seen;
  for (const auto& clause : syntax.clauses) {
    const auto& keyword = clause.keyword;
    if (const auto [first, added] = seen.try_emplace(keyword.text, keyword.span); !added) {
      context_.report_duplicate(keyword, first->second, "given");
    } else if (!step.callee->constant_parameters.empty()) {
      context_
          .report(diag::kMisplaced, keyword.span,
                  fmt::format("a step that waits takes no `{}`", keyword.text))
          .advise("its deadline is the argument `within`");
    } else if (keyword.text == "approve") {
      const Arguments given(context_, clause.call.arguments, {"by", "count", "within", "message"},
                            "`approve`");
      step.gate = read_gate(expressions_, given);
      if (given["message"] != nullptr)
        step.message = expressions_.expect(*given["message"], optional_of(string_type()));
    } else if (keyword.text == "timeout") {
      step.timeout = expressions_.duration(clause.value, "a time-out");
      if (step.timeout == 0)
        context_.report(diag::kBadValue, clause.value->span,
                        "nothing can finish in no time at all");
    } else if (keyword.text == "retry") {
      check_retry(clause, step);
    } else {
      check_undo(clause, step, result);
    }
  }
}

void FlowChecker::check_retry(const ast::Clause& clause, ir::Step& step) {
  constexpr std::int64_t kDefaultAttempts = 3;
  constexpr Millis kDefaultBackoff = 1'000;
  const Arguments given(context_, clause.call.arguments, {"attempts", "backoff", "on"}, "`retry`");
  Retry retry;
  retry.attempts = static_cast<std::uint32_t>(
      expressions_.count(given["attempts"], 1, limits::kAttempts, "`attempts`")
          .value_or(kDefaultAttempts));
  retry.backoff = expressions_.duration(given["backoff"], "`backoff`").value_or(kDefaultBackoff);
  if (const auto* codes = expressions_.constant(given["on"], list_of(string_type()), "`on`")) {
    retry.on = codes->value.texts();
  }
  step.retry = std::move(retry);
  step.retry_span = clause.span;
}

/// Rewrites a term over the flow's names as one over the step's final arguments, which a person
/// may have edited. `bound` has the variables that the term itself introduces.
TermRef FlowChecker::in_terms_of_step(TermRef term, const ir::Step& step, const ir::Undo& undo,
                                      std::vector<const ir::Variable*>& bound) {
  if (term->is_constant()) return term;
  for (const auto& [name, value] : step.given) {
    const auto* as_written = value->is(Term::Kind::Shape) ? value->operands.front() : value;
    if (same_term(term, as_written) && !needs_reshaping(*term->type, *value->type)) {
      return terms_.field(terms_.variable(undo.step_arguments, term->span), name, term->type,
                          term->span);
    }
  }
  if (term->is(Term::Kind::Variable) && std::ranges::count(bound, term->variable) == 0) {
    context_
        .report(diag::kBadUndo, term->span,
                "an undo takes only constants, its step's arguments and its result")
        .advise("the approver is shown those, and nothing else");
    return terms_.broken(term->span);
  }
  if (term->variable != nullptr) bound.push_back(term->variable);
  Term copy = *term;
  for (auto& operand : copy.operands) operand = in_terms_of_step(operand, step, undo, bound);
  return terms_.make(std::move(copy));
}

void FlowChecker::check_undo(const ast::Clause& clause, ir::Step& step, const TypeRef& result) {
  const auto* callee = context_.callable(expressions_.module, clause.call.callee);
  if (callee == nullptr) return;
  ir::Undo undo{.callee = callee,
                .span = clause.call.callee.span(),
                .step_arguments = variable({"", clause.span}, step.callee->parameters),
                .step_result = variable({step.name, step.name_span}, result)};
  const Scope::Level level(scope_);
  scope_.declare(step.name, terms_.variable(undo.step_result, step.name_span));
  auto given = arguments(clause.call, *callee);
  std::vector bound{undo.step_result};
  for (auto& argument : given) argument.value = in_terms_of_step(argument.value, step, undo, bound);
  undo.arguments = complete_arguments(std::move(given), *callee, clause.span);
  step.undo = undo;
}

}  // namespace flow::check
