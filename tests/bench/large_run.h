// Whole commands on one run that is large, at one size and at ten times that.
#pragma once

namespace flow::bench {

void large_run();

}  // namespace flow::bench
