#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace flow::sim {

/// How often each thing happened, so that a simulation that exercises nothing shows.
using Tally = std::map<std::string, std::int64_t>;

}  // namespace flow::sim
