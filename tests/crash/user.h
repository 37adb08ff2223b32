#pragma once

#include "tests/crash/world.h"

namespace flow::sim {

/// The names and tokens of two people who hold every role.
using People = std::map<std::string, std::string>;
People create_people(Workspace& workspace);

/// Starts the run and sees it to its end with the operations that the command line calls. After a
/// crash it knows nothing but the run's key and id. Gives the run object.
Value see_run_through(World& world, const ProgramRef& program, const People& people);

}  // namespace flow::sim
