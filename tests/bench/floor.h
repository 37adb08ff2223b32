#pragma once

#include <string>

namespace flow::bench {

/// What `outside64` costs with no engine: 64 times, one request and one synced row.
void outside_floor(const std::string& echo_url);

}  // namespace flow::bench
