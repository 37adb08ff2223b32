#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "tests/support/sandbox.h"

namespace flow::bench {

using Samples = std::vector<double>;

void report(std::string_view workload, std::string_view metric, double value,
            std::string_view unit);
double percentile(Samples samples, std::size_t percent);
Samples milliseconds_of(std::size_t count, const std::function<void()>& work);
/// The median processor time of a new process that must succeed, in milliseconds.
double processor_time(const test::Sandbox& box, const Names& command);

/// The number after `key` in a file of /proc/PID.
double process_figure(int process, std::string_view file, std::string_view key);

}  // namespace flow::bench
