#pragma once

#include "vm/executors/transport/transport.h"

namespace flow {

/// For `via browser`. It starts Chromium when it is first needed, and keeps it.
std::unique_ptr<Executor> make_browser_executor(Transport& transport);

}  // namespace flow
