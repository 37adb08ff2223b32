#pragma once

#include "vm/runtime/config.h"

namespace flow {

/// From `path`, or else from the flow.yaml in this folder or the nearest above, if there is one.
/// `store` takes the place of the one that it names. Throws `invalid_config`.
Config load_config(const std::optional<std::string>& path,
                   const std::optional<std::string>& store = std::nullopt);

/// For an editor, whose current folder says nothing: what commands would use beside this file.
Config config_near(const std::string& file);

}  // namespace flow
