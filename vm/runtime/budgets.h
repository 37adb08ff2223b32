// Limits on model calls and tokens. Both are counted from the ledger, so they survive a restart.
#pragma once

#include "vm/runtime/config.h"
#include "vm/store/store.h"

namespace flow {

/// Throws `budget_exceeded` if the most that so many runs can cost is more than is allowed or left.
void require_affordable(Store& store, const Config& config, Millis now, const Program& program,
                        CallableId flow, std::int64_t runs = 1);

/// Why no further model call may be sent, if so. `pending` is this run's use since its last commit.
std::optional<Error> find_overspend(Store& store, const Config& config, Millis now,
                                    const std::string& root, Usage pending);

}  // namespace flow
