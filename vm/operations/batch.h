// One run for each ready row of a table.
#pragma once

#include "vm/operations/admission.h"
#include "vm/tables/intake.h"

namespace flow {

struct BatchRequest {
  Start start;        // All but the input and the key.
  std::string key{};  // Rows that were run under one key are not run again under it.
  std::optional<std::int64_t> concurrency{};
  /// Gets `{ row, status, run, earlier, outcome, output, error, problems }` in the table's order.
  /// `status` is the run's, `refused` or `not_started`.
  std::function<void(const Value&)> on_row;
  /// Once it holds, nothing more is started or sent, and what is in flight is awaited.
  std::function<bool()> should_stop{};
};

/// Gives `{ records, ready, columns, mapped, mapping, started, earlier, statuses, error }`, where
/// `error` is why some ready rows were not started.
Value run_batch(Workspace& workspace, Table& table, const BatchRequest& request);

/// `{ records, ready, columns, mapped, mapping }`
Value to_value(const TableSummary& summary);
/// `{ row, ready, input, problems }`
Value to_value(const TableRow& row);

}  // namespace flow
