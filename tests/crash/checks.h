// What must hold in every history. Each throws a Violation.
#pragma once

#include "tests/crash/world.h"

namespace flow::sim {

using Effects = std::map<std::string, Value>;  // The arguments of each write, by tag.

/// No write takes effect twice.
void add_effect(Effects& effects, const Value& arguments);

/// The ledger on disk shows this very attempt as sent, and no earlier request has relied on that.
void check_intent(World& world, const Request& request);

/// People approved exactly these arguments, or the write flow or the write that they follow from.
void check_approved(const World& world, const std::string& action, const Value& arguments);

/// Checks the store and the bank once the run has ended. Gives what all histories of one program
/// must agree on: its status, output, error code and effects.
Value examine(World& world, const Program& program, const Value& run);

}  // namespace flow::sim
