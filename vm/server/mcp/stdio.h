// MCP's stdio transport: one message a line.
#pragma once

#include <atomic>

#include "vm/server/site.h"

namespace flow::server::mcp {

/// Serves standard input until it ends or `interrupted` is set, and then drains. False if calls were
/// still in flight when the time for that was up. `url` is as for Door.
bool serve_stdio(Site& site, const Credential& credential, const std::string& url,
                 const std::atomic<bool>& interrupted);

}  // namespace flow::server::mcp
