// Where a step stands in its flow: behind which gates, and inside which loops.
#pragma once

#include <set>

#include "vm/bytecode/program.h"

namespace flow::authority {

/// A gate's site, and whether it has passed or has only ended in some way.
using Gates = std::set<std::pair<std::uint32_t, bool>>;

struct Placement {
  Gates behind;             // What holds on every way to the step.
  std::int64_t passes = 1;  // The most times that one run of the flow reaches it.
};

/// Whether people or a quorum can stop the flow at this step.
bool is_gate(const Program& program, const Site& site);

/// One for each of the flow's sites.
std::vector<Placement> placements_of(const Program& program, const Callable& flow);

}  // namespace flow::authority
