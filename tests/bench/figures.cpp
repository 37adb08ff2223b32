#include "tests/bench/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace flow::bench {

void report(std::string_view workload, std::string_view metric, double value,
            std::string_view unit) {
  fmt::print(R"({{"peer":"flowvm","workload":"{}","metric":"{}","value":{:.3f},"unit":"{}"}})"
             "\n",
             workload, metric, value, unit);
}

double percentile(Samples samples, std::size_t percent) {
  std::ranges::sort(samples);
  return samples[((samples.size() * percent) + 99) / 100 - 1];
}

Samples milliseconds_of(std::size_t count, const std::function<void()>& work) {
  Samples samples;
  while (samples.size() < count) {
    const auto start = std::chrono::steady_clock::now();
    work();
    samples.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  return samples;
}

}  // namespace flow::bench
