#pragma once

#include "tests/support/sandbox.h"

namespace flow::test {

struct Weighed {
  Finished done;
  double mebibytes = 0;
};

/// Runs flowvm with `--json`, and says how much memory it held at most.
Weighed with_peak_memory(const Sandbox& box, Names arguments);

}  // namespace flow::test
