#pragma once

#include "vm/executors/transport/transport.h"

namespace flow {

/// Carries out `via http`.
std::unique_ptr<Executor> make_http_executor(Transport& transport);

}  // namespace flow
