// Where a step stands in its flow: behind which gates, and inside which loops.
#pragma once

#include <llvm/ADT/SparseBitVector.h>

#include "vm/bytecode/program.h"

namespace flow::authority {

/// Two bits for each gate's site: that it has ended in some way, and that it has passed.
using Gates = llvm::SparseBitVector<>;

struct GateState {
  std::uint32_t site = 0;
  bool passed = false;

  static GateState of_bit(unsigned bit) { return {bit / 2, bit % 2 == 1}; }
  [[nodiscard]] unsigned bit() const { return (site * 2) + (passed ? 1 : 0); }
};

struct Placement {
  Gates behind;             // What holds on every way to the step.
  std::int64_t passes = 1;  // The most times that one run of the flow reaches it.
};

/// Whether people or a quorum can stop the flow at this step.
bool is_gate(const Program& program, const Site& site);

/// From a site to the number that it has among `Gates`. One that has none is left out of them.
using GateNumbers = std::map<std::uint32_t, std::uint32_t>;

/// One for each of the flow's sites.
std::vector<Placement> placements_of(const Program& program, const Callable& flow,
                                     const GateNumbers& numbers);

}  // namespace flow::authority
