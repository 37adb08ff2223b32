#include "vm/store/schedule_tables.h"

#include "vm/store/schema.h"

namespace flow {

std::optional<DueRow> ScheduleTables::due(std::string_view trigger) {
  if (!database_.has_table("schedules")) return std::nullopt;
  return database_.one("SELECT version, due FROM schedules WHERE name = ?1", {trigger},
                       [](const sql::Row& row) {
                         return DueRow{row.number(0).value_or(0), row.number(1).value_or(0)};
                       });
}

void ScheduleTables::set_due(std::string_view trigger, DueRow row) {
  if (!database_.has_table("schedules")) database_.define(sql::kScheduleSchema);
  database_.run(
      "INSERT INTO schedules VALUES (?1, ?2, ?3) "
      "ON CONFLICT (name) DO UPDATE SET version = ?2, due = ?3",
      {trigger, row.version, row.due});
}

void ScheduleTables::add_tick(std::string_view trigger, const TickRow& tick) {
  database_.run(
      "INSERT INTO ticks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING",
      {trigger, tick.due, tick.last_due, tick.count, tick.outcome, sql::null_if_empty(tick.run),
       sql::null_if_empty(tick.refusal), tick.version, sql::null_if_empty(tick.zone_data)});
}

std::vector<TickRow> ScheduleTables::ticks(std::string_view trigger, Millis before,
                                           std::int64_t limit) {
  if (!database_.has_table("ticks")) return {};
  return database_.all(
      "SELECT * FROM ticks WHERE name = ?1 AND due < ?2 ORDER BY due DESC LIMIT ?3",
      {trigger, before, limit}, [](const sql::Row& row) {
        return TickRow{.due = row.number(1).value_or(0),
                       .last_due = row.number(2).value_or(0),
                       .count = row.number(3).value_or(0),
                       .outcome = row.bytes(4),
                       .run = row.bytes(5),
                       .refusal = row.bytes(6),
                       .version = row.number(7).value_or(0),
                       .zone_data = row.bytes(8)};
      });
}

}  // namespace flow
