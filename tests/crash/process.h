#pragma once

#include "tests/crash/world.h"
#include "vm/operations/workspace.h"

namespace flow::sim {

/// What one process has in memory: a real workspace, on the world's disk, clock and network.
std::unique_ptr<Workspace> start_process(World& world);

}  // namespace flow::sim
