#pragma once

#include <optional>
#include <string>

#include "vm/base/value.h"

namespace flow {

/// flow.yaml. It says where things are, never what a flow may do.
struct Config {
  std::string store;
  Value providers;
  Value connections;

  /// From `path`, or else from the flow.yaml in this folder or the nearest above, if there is one.
  /// Throws `invalid_config`.
  static Config load(const std::optional<std::string>& path);
};

}  // namespace flow
