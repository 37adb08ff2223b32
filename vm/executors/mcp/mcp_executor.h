#pragma once

#include "vm/executors/transport/transport.h"

namespace flow {

/// Carries out `via mcp`. Destroying it ends its sessions and stops the servers that it started.
std::unique_ptr<Executor> make_mcp_executor(Transport& transport);

}  // namespace flow
