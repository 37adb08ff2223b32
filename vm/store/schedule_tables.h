// When each schedule is next due, and what became of its ticks. The tables are made with the first
// schedule that a server sees.
#pragma once

#include "vm/store/store.h"

namespace flow {

struct DueRow {
  std::int64_t version = 0;  // The newest that was published when this was written.
  Millis due = 0;

  friend bool operator==(DueRow, DueRow) = default;
};

/// One tick that started a run or was refused, or a stretch of ticks that were missed.
struct TickRow {
  Millis due = 0;
  Millis last_due = 0;
  std::int64_t count = 1;
  std::string outcome{};  // "started", "refused" or "missed".
  std::string run{};
  std::string refusal{};  // The error's code.
  std::int64_t version = 0;
  std::string zone_data{};
};

class ScheduleTables {
 public:
  explicit ScheduleTables(Store& store) : database_(store.database()) {}

  std::optional<DueRow> due(std::string_view trigger);
  void set_due(std::string_view trigger, DueRow row);
  /// After `set_due`. A tick that is on record stays as it is.
  void add_tick(std::string_view trigger, const TickRow& tick);
  /// Newest first.
  std::vector<TickRow> ticks(std::string_view trigger, Millis before, std::int64_t limit);

 private:
  sql::Database& database_;
};

}  // namespace flow
