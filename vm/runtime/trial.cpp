#include "vm/runtime/trial.h"

namespace flow {

const std::string& model_for(const Callable& agent, const Value& trial) {
  return (trial.is_null() ? agent.settings : trial)["model"].text();
}

Result<void> ready_in(const Value& trial, Executor& executor, const Callable& callable) {
  if (trial.is_null() || callable.via != Via::Agent) return executor.ready(callable);
  auto tried = callable;
  tried.settings = callable.settings.with({{"model", model_for(callable, trial)}});
  return executor.ready(tried);
}

}  // namespace flow
