#include "tests/support/peak_memory.h"

namespace flow::test {

Weighed with_peak_memory(const Sandbox& box, Names arguments) {
  // Through a small parent, since a process inherits its parent's peak.
  arguments.insert(arguments.begin(),
                   {"time", "--quiet", "--format=%M %e", "--output=peak", program_path("flowvm")});
  arguments.emplace_back("--json");
  // AddressSanitizer would hold on to what is freed.
  auto done =
      Process({std::move(arguments), box.path(), {"ASAN_OPTIONS=quarantine_size_mb=1"}}).wait();
  const auto figures = box.read("peak");
  return {std::move(done), std::stod(figures) / 1024,
          1'000 * std::stod(figures.substr(figures.find(' ')))};
}

}  // namespace flow::test
