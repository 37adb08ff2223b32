#include "vm/runtime/budgets.h"

namespace flow {
namespace {

Usage store_usage(Store& store, const Budget& budget, Millis now) {
  return budget.is_set() ? store.usage("", budget.per ? now - *budget.per : 0) : Usage();
}

std::optional<Error> exceeded(const Budget& budget, std::string_view whose, Usage used,
                              std::int64_t wanted) {
  const auto period = budget.per ? " per " + format_duration(*budget.per) : "";
  if (budget.model_calls && used.model_calls + wanted > *budget.model_calls) {
    return Error{"budget_exceeded",
                 fmt::format("{} budget is {} model calls{}; {} are used, and this may take {}",
                             whose, *budget.model_calls, period, used.model_calls, wanted)};
  }
  if (budget.tokens && used.tokens >= *budget.tokens) {
    return Error{"budget_exceeded", fmt::format("{} budget is {} tokens{}, and {} are used", whose,
                                                *budget.tokens, period, used.tokens)};
  }
  return std::nullopt;
}

}  // namespace

void require_affordable(Store& store, const Config& config, Millis now, const Program& program,
                        CallableId flow, std::int64_t runs) {
  const auto most = program.summary(flow).most.model_calls;
  if (most == 0) return;
  auto problem = exceeded(config.run_budget, "a run's", {}, most);
  if (!problem)
    problem = exceeded(config.store_budget, "the store's",
                       store_usage(store, config.store_budget, now), most * runs);
  if (problem) throw Failure(*problem);
}

std::optional<Error> find_overspend(Store& store, const Config& config, Millis now,
                                    const std::string& root, Usage pending) {
  const auto own = config.run_budget.is_set() ? store.usage(root, 0) : Usage();
  if (auto problem = exceeded(config.run_budget, "the run's", own + pending, 1)) return problem;
  return exceeded(config.store_budget, "the store's",
                  store_usage(store, config.store_budget, now) + pending, 1);
}

}  // namespace flow
