#pragma once

#include "tests/support/sandbox.h"

namespace flow::test {

struct Weighed {
  Finished done;
  double mebibytes = 0;
  double milliseconds = 0;  // In tens, and without the time to collect its output.
};

/// Runs flowvm with `--json`, and says how much memory it held at most.
Weighed with_peak_memory(const Sandbox& box, Names arguments);

}  // namespace flow::test
