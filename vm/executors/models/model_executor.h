#pragma once

#include "vm/executors/transport/transport.h"

namespace flow {

/// Carries out one turn of an agent, and keeps nothing between turns.
std::unique_ptr<Executor> make_model_executor(Transport& transport);

}  // namespace flow
