// Runs in order, a page at a time, at a cost that does not grow with their number.
#pragma once

#include "vm/store/store.h"

namespace flow {

enum class RunOrder : std::uint8_t { Newest, Oldest, Slowest };

/// Where a run stands in each order.
struct RunPlace {
  static constexpr Millis kUnfinished = -1;

  Millis took = 0;
  std::string id;

  static RunPlace of(const RunRow& run);
  friend auto operator<=>(const RunPlace&, const RunPlace&) = default;
};

/// From every column of `runs`.
RunRow read_run(const sql::Row& row);

std::vector<RunRow> runs_in_order(Store& store, const RunFilter& filter, RunOrder order,
                                  const std::optional<RunPlace>& after);

}  // namespace flow
