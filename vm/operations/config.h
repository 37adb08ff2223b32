#pragma once

#include "vm/runtime/config.h"

namespace flow {

/// From `path`, or else from the flow.yaml in this folder or the nearest above, if there is one.
/// Throws `invalid_config`.
Config load_config(const std::optional<std::string>& path);

}  // namespace flow
