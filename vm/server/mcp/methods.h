// What each MCP method does, on either transport and in each revision.
#pragma once

#include "vm/server/mcp/request.h"

namespace flow::server::mcp {

// These are for a worker's thread. The response may come later, and from another thread.

/// Never throws.
void serve(Workspace& workspace, const RequestRef& request);
/// Tells the client whenever the tools change, for as long as it stays.
void announce_changes(Workspace& workspace, const RequestRef& request);

}  // namespace flow::server::mcp
