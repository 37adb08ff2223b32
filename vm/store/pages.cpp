#include "vm/store/pages.h"

namespace flow {

std::vector<PendingRow> Pages::pending_from(std::string_view run, WaitId number,
                                            std::int64_t limit) {
  return database_.all(
      "SELECT run, number, fingerprint || flow FROM waits LEFT JOIN runs ON id = run "
      "WHERE (run, number) >= (?1, ?2) AND kind IN ('approval', 'in_doubt') "
      "ORDER BY run, number LIMIT ?3",
      {run, std::to_underlying(number), limit}, [](const sql::Row& row) {
        return PendingRow{row.bytes(0), static_cast<WaitId>(row.integer(1)), row.bytes(2)};
      });
}

std::string Pages::next_awaiting_people(std::string_view after) {
  return database_
      .one(
          "SELECT run FROM waits WHERE run > ?1 AND kind IN ('approval', 'in_doubt') ORDER BY run "
          "LIMIT 1",
          {after}, sql::first_bytes)
      .value_or("");
}

std::optional<Millis> Pages::due_of(std::string_view run, WaitId number) {
  return database_.one("SELECT due FROM waits WHERE run = ?1 AND number = ?2 AND due IS NOT NULL",
                       {run, std::to_underlying(number)}, sql::first_integer);
}

std::vector<std::pair<std::int64_t, RecordRow>> Pages::records_from(const std::string& collection,
                                                                    std::int64_t position,
                                                                    std::int64_t limit) {
  return database_.all(
      "SELECT position, id, run, site, time, value FROM records "
      "WHERE collection = ?1 AND position >= ?2 ORDER BY position LIMIT ?3",
      {collection, position, limit}, [&](const sql::Row& row) {
        return std::pair(row.integer(0), RecordRow{collection, row.bytes(1), row.bytes(2),
                                                   row.bytes(3), row.integer(4), row.bytes(5)});
      });
}

}  // namespace flow
