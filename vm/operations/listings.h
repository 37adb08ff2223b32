#pragma once

#include "vm/operations/workspace.h"

namespace flow {

/// Newest first.
Value list_runs(Workspace& workspace, const RunFilter& filter);

/// Oldest first. Each is the arguments of its write, with `_id`, `_run`, `_site` and `_time` beside
/// them.
Value list_records(Workspace& workspace, const std::string& collection);
Value list_collections(Workspace& workspace);

}  // namespace flow
