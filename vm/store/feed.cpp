#include "vm/store/feed.h"

namespace flow {
namespace {

std::string entries_where(std::string_view condition) {
  return fmt::format("SELECT position, run, first, count, events FROM commits WHERE {}", condition);
}

std::int64_t number_at(const sql::Row& row, int column) { return row.number(column).value_or(0); }
std::int64_t read_total(const sql::Row& row) { return number_at(row, 0); }

Feed::Entry read_entry(const sql::Row& row) {
  Commit commit;
  commit.run = row.bytes(1);
  commit.first = static_cast<std::uint64_t>(number_at(row, 2));
  commit.count = static_cast<std::uint64_t>(number_at(row, 3));
  commit.events = row.bytes(4);
  commit.erased = true;
  return {number_at(row, 0), std::move(commit)};
}

/// A child's id is its parent's and a hyphen, which sorts just before this.
std::string after_children(const std::string& run) { return run + "."; }

}  // namespace

std::vector<Feed::Entry> Feed::after(std::int64_t position, std::size_t limit) {
  return database_.all(entries_where("position > ?1 ORDER BY position LIMIT ?2"), {position, limit},
                       read_entry);
}

Commit Feed::at(std::int64_t position) {
  auto found = database_.one(entries_where("position = ?1"), {position}, read_entry);
  if (!found) fail("ledger_damaged", "the commit at position {} is missing", position);
  return std::move(found->commit);
}

std::vector<Feed::Entry> Feed::before(std::string_view run, std::uint64_t event) {
  return database_.all(entries_where("run = ?1 AND first < ?2 ORDER BY first"), {run, event},
                       read_entry);
}

std::vector<Feed::Place> Feed::places_under(const std::string& run) {
  return database_.all(
      "SELECT position, run FROM commits WHERE run >= ?1 AND run < ?2 ORDER BY position",
      {run, after_children(run)},
      [](const sql::Row& row) { return Place{number_at(row, 0), row.bytes(1)}; });
}

std::int64_t Feed::events_under(const std::string& run) {
  return database_
      .one("SELECT CAST(sum(count) AS BIGINT) FROM commits WHERE run >= ?1 AND run < ?2",
           {run, after_children(run)}, read_total)
      .value_or(0);
}

std::int64_t Feed::runs_waiting_for(std::string_view kind, std::string_view or_kind) {
  return database_
      .one("SELECT count(DISTINCT run) FROM waits WHERE kind = ?1 OR kind = ?2", {kind, or_kind},
           read_total)
      .value_or(0);
}

}  // namespace flow
