#pragma once

#include "vm/runtime/config.h"
#include "vm/runtime/outside.h"

namespace flow {

/// Hands each request to the executor for its kind, and cleans every reply of secrets.
std::unique_ptr<Outside> make_outside(const Config& config);

}  // namespace flow
