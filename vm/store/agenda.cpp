#include "vm/store/agenda.h"

namespace flow {
namespace {

std::int64_t read_number(const sql::Row& row) { return row.number(0).value_or(0); }
std::string read_text(const sql::Row& row) { return row.bytes(0); }

}  // namespace

void Agenda::set(std::string_view root, std::optional<Millis> due) {
  if (due) {
    database_.run("INSERT INTO agenda VALUES (?1, ?2) ON CONFLICT (root) DO UPDATE SET due = ?2",
                  {root, due});
  } else {
    database_.run("DELETE FROM agenda WHERE root = ?1", {root});
  }
}

std::optional<Millis> Agenda::due(std::string_view root) {
  return database_.one("SELECT due FROM agenda WHERE root = ?1", {root}, read_number);
}

Names Agenda::due_by(Millis moment, std::size_t limit) {
  return database_.all("SELECT root FROM agenda WHERE due <= ?1 ORDER BY due, root LIMIT ?2",
                       {moment, limit}, read_text);
}

std::optional<Millis> Agenda::next_after(Millis moment) {
  return database_.one("SELECT due FROM agenda WHERE due > ?1 ORDER BY due LIMIT 1", {moment},
                       read_number);
}

Names Agenda::runs_awaiting_credentials() {
  return database_.all("SELECT DISTINCT run FROM waits WHERE kind = 'credential'", {}, read_text);
}

std::int64_t Agenda::newest_commit() {
  return database_.one("SELECT max(position) FROM commits", {}, read_number).value_or(0);
}

void Agenda::commits_after(std::int64_t position,
                           const std::function<void(std::int64_t, std::string_view)>& visit) {
  database_.run("SELECT position, run FROM commits WHERE position > ?1 ORDER BY position",
                {position}, [&](const sql::Row& row) { visit(read_number(row), row.bytes(1)); });
}

}  // namespace flow
