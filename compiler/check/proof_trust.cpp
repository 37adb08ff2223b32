#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <deque>

#include "compiler/check/proofs.h"

namespace flow::check {
namespace {

using ir::Variable;

/// The variables that a term's value is made of. What a condition merely chooses between is not
/// made of the condition: branching on untrusted data is allowed.
void collect_ingredients(TermRef term, std::vector<const Variable*>& found) {
  if (term->is(Term::Kind::Variable)) found.push_back(term->variable);
  const bool skips_first = term->is(Term::Kind::Conditional) || term->is(Term::Kind::Bind);
  for (const auto* operand : std::span(term->operands).subspan(skips_first ? 1 : 0)) {
    collect_ingredients(operand, found);
  }
}

class Tracer {
 public:
  /// The shortest path from an untrusted source to the term; empty if it is trusted.
  std::vector<const Variable*> trace(TermRef term) {
    llvm::DenseMap<const Variable*, const Variable*> feeds;
    std::deque<const Variable*> pending;
    const auto enqueue = [&](TermRef source, const Variable* user) {
      std::vector<const Variable*> ingredients;
      collect_ingredients(source, ingredients);
      for (const auto* each : ingredients) {
        if (!trusted_.contains(each) && feeds.try_emplace(each, user).second)
          pending.push_back(each);
      }
    };
    for (enqueue(term, nullptr); !pending.empty(); pending.pop_front()) {
      const auto* variable = pending.front();
      if (!variable->untrusted.empty()) {
        std::vector<const Variable*> path;
        for (; variable != nullptr; variable = feeds[variable]) path.push_back(variable);
        return path;
      }
      for (const auto* source : variable->sources) enqueue(source, variable);
    }
    for (const auto& entry : feeds) trusted_.insert(entry.first);
    return {};
  }

 private:
  llvm::DenseSet<const Variable*> trusted_;
};

bool accepts_untrusted(const ir::Callable& write, const std::string& parameter) {
  return std::ranges::count(write.untrusted, parameter) > 0;
}

void label_path(Diagnostic& error, const std::vector<const Variable*>& path) {
  constexpr std::size_t kMostShown = 8;
  const auto& source = *path.front();
  error.label(source.span,
              fmt::format("`{}` {}, so it is untrusted", source.name, source.untrusted));
  for (const auto* variable : std::span(path).subspan(1)) {
    if (variable->name.empty() || error.labels.size() == kMostShown) continue;
    error.label(variable->span, fmt::format("it flows into `{}`", variable->name));
  }
}

/// The step's arguments that a part of its undo holds. A store's result repeats them.
void collect_passed_on(TermRef term, const ir::Step& step, const ir::Undo& undo,
                       std::vector<const ir::Argument*>& found) {
  const auto* whole = term->is(Term::Kind::Field) ? term->operands.front() : term;
  const bool repeats = whole->variable == undo.step_result && step.callee->via == Via::Store;
  if (whole->variable != undo.step_arguments && !repeats) {
    for (const auto* operand : term->operands) collect_passed_on(operand, step, undo, found);
    return;
  }
  for (const auto& argument : step.given) {
    if (whole == term || term->value == argument.name) found.push_back(&argument);
  }
}

/// Where nobody approves a step, nobody sees what its undo makes of its `untrusted` arguments.
void prove_undo_trusted(Context& context, const ir::Step& step, const ir::Undo& undo,
                        Tracer& tracer) {
  for (std::size_t i = 0; i < undo.arguments->operands.size(); ++i) {
    const auto* value = undo.arguments->operands[i];
    const auto& name = undo.arguments->value.items()[i].text();
    std::vector<const ir::Argument*> passed;
    if (!accepts_untrusted(*undo.callee, name)) collect_passed_on(value, step, undo, passed);
    for (const auto* argument : passed) {
      if (!accepts_untrusted(*step.callee, argument->name)) continue;
      if (const auto path = tracer.trace(argument->value); !path.empty())
        label_path(context.report(diag::kUntrustedWrite, value->span,
                                  context.name_at(undo.span, *undo.callee), name),
                   path);
    }
  }
}

/// Every argument of a tool call is a model's choice.
void prove_grants_trusted(Context& context, const ir::Callable& agent) {
  for (const auto& [granted, span] : agent.grants) {
    if (!granted->unattended) continue;
    for (const auto* parameter : granted->variables) {
      if (accepts_untrusted(*granted, parameter->name)) continue;
      context.report(diag::kUntrustedWrite, span, context.name_at(span, *granted), parameter->name)
          .label(agent.span, "this agent's model chooses the arguments, so they are untrusted")
          .label(parameter->span, "it reaches this parameter")
          .advise(fmt::format("declare the parameter as `{}: untrusted ...`, or drop `unattended`",
                              parameter->name));
    }
  }
}

}  // namespace

void prove_trusted(Context& context, const ir::Callable& callable) {
  if (!callable.members.empty()) return;
  prove_grants_trusted(context, callable);
  Tracer tracer;
  for (const auto* step : callable.steps) {
    const auto& callee = *step->callee;
    const bool already_reported = callee.needs_approval() && callable.effect != Effect::Write;
    if (callee.effect != Effect::Write || step->gate || already_reported) continue;
    if (step->undo) prove_undo_trusted(context, *step, *step->undo, tracer);
    for (const auto& [name, value] : step->given) {
      const auto path =
          accepts_untrusted(callee, name) ? std::vector<const Variable*>() : tracer.trace(value);
      if (!path.empty())
        label_path(context.report(diag::kUntrustedWrite, value->span,
                                  context.name_at(step->callee_span, callee), name),
                   path);
    }
  }
}

}  // namespace flow::check
