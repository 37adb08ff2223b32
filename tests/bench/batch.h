// The whole `flowvm batch` command, from no process to its exit.
#pragma once

namespace flow::bench {

void batch_throughput();
void dry_run();

}  // namespace flow::bench
