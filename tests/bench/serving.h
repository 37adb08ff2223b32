// The real `flowvm serve` under load, from a client that shares its machine.
#pragma once

namespace flow::bench {

void throughput_over_rest();
void throughput_on_postgres();
void waiting_runs();
void open_streams();
void overload();

}  // namespace flow::bench
