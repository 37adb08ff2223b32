#pragma once

#include "vm/executors/transport/secrets.h"

namespace flow::server {

/// Where traces go.
struct Collector {
  std::string url;
  Headers headers;
  Dictionary resource;  // Attributes of all that is sent.
};

/// From OpenTelemetry's standard variables; nothing unless they name an endpoint. Throws
/// `invalid_config`.
std::optional<Collector> collector_from_environment();

}  // namespace flow::server
