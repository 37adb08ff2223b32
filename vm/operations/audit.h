#pragma once

#include "vm/operations/workspace.h"

namespace flow {

/// Checks the hashes of a run and its children, or of every run, executes their bytecode again,
/// and compares the links between them and the indexes with the result.
/// Gives `{ verified, runs, events, problems: [{ run, message }] }`.
Value verify_runs(Workspace& workspace, const std::optional<std::string>& run);

/// Rebuilds every index from the ledger. Gives `{ runs }`; changes nothing if a run is damaged.
Value reindex(Workspace& workspace);

}  // namespace flow
