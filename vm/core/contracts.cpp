// Looks on the run's own record for the evidence that each promise names.
#include "vm/core/evaluator.h"
#include "vm/core/machine.h"

namespace flow::core {
namespace {

/// A condition that cannot be worked out does not excuse the promise.
bool applies(const Callable& flow, const Promise& promise, const Value& input,
             const Verdict& ending) {
  if (!promise.when) return true;
  const auto holds =
      attempt([&] { return evaluate(flow, *promise.when, {input, ending.value, ending.outcome}); });
  return !holds || holds->is_true();
}

Value find_evidence(const Callable& flow, const Promise& promise, const RunState& state) {
  for (const auto site : promise.sites) {
    const auto found = state.evidence.find(evidence_slot(site, promise.evidence));
    if (found != state.evidence.end())
      return Value::record({{"site", flow.sites[site].name}, {"event", found->second}});
  }
  return {};
}

}  // namespace

std::optional<Error> Machine::resolve_contracts(const Verdict& ending) {
  Names unmet;
  for (const auto& contract : flow().contracts) {
    const auto unmet_before = unmet.size();
    List promises;
    for (const auto& promise : contract.promises) {
      const bool due = applies(flow(), promise, state_.input, ending);
      const auto evidence = due ? find_evidence(flow(), promise, state_) : Value();
      if (due && evidence.is_null()) unmet.push_back(fmt::format("\"{}\"", promise.text));
      promises.push_back(Value::record({{"promise", promise.text},
                                        {"by", name_of(promise.evidence)},
                                        {"applies", due},
                                        {"evidence", evidence}}));
    }
    emit(
        {.kind = EventKind::Judged,
         .label = unmet.size() == unmet_before ? "met" : "unmet",
         .facts = Value::record({{"contract", contract.name}, {"promises", std::move(promises)}})});
  }
  if (unmet.empty()) return std::nullopt;
  return Error{"completion_unevidenced",
               "nothing on record shows that " + join(unmet, ", or that ")};
}

}  // namespace flow::core
