#pragma once

#include "vm/runtime/config.h"

namespace flow {

/// From `path`, or else from the flow.yaml in this folder or the nearest above, if there is one.
/// `store` takes the place of the one that it names. Throws `invalid_config`.
Config load_config(const std::optional<std::string>& path,
                   const std::optional<std::string>& store = std::nullopt);

}  // namespace flow
