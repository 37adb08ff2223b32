#pragma once

#include "vm/executors/transport/http_client.h"

namespace flow {

/// Carries out `via http`.
std::unique_ptr<Executor> make_http_executor(Transport& transport);

}  // namespace flow
