#include "vm/store/outbox.h"

#include "vm/store/agenda.h"
#include "vm/store/schema.h"

namespace flow {
namespace {

constexpr std::string_view kForPeople = "waits.kind IN ('approval', 'in_doubt')";
constexpr std::string_view kChanged =
    "run IN (SELECT run FROM commits WHERE position > ?1 AND position <= ?2)";
constexpr std::string_view kSameWait = "waits.run = notices.run AND waits.number = notices.number";

std::int64_t first_number(const sql::Row& row) { return row.number(0).value_or(0); }

}  // namespace

void Outbox::open(Millis now) {
  if (database_.has_table("notices")) return;
  Store::Transaction transaction(store_, sql::Access::Write);
  if (database_.has_table("notices")) return;
  database_.define(sql::kNoticeSchema);
  database_.run("INSERT INTO noticed VALUES (?1)", {Agenda(store_).newest_commit()});
  if (count_waits() > 0) database_.run("INSERT INTO notices VALUES ('', ?1, 0, ?1)", {now});
  transaction.commit();
}

std::int64_t Outbox::position() {
  return database_.one("SELECT position FROM noticed", {}, first_number).value_or(0);
}

void Outbox::collect(std::int64_t after, std::int64_t last, Millis now) {
  static const auto kNew =
      fmt::format("FROM waits WHERE {} AND {} AND NOT EXISTS (SELECT 1 FROM notices WHERE {})",
                  kChanged, kForPeople, kSameWait);
  static const auto kOver =
      fmt::format("FROM notices WHERE {} AND NOT EXISTS (SELECT 1 FROM waits WHERE {} AND {})",
                  kChanged, kForPeople, kSameWait);
  const auto any = [&](const std::string& rows) {
    return database_.one("SELECT 1 " + rows + " LIMIT 1", {after, last}, first_number).has_value();
  };
  // Looking again does no harm, so the write lock is seldom taken just to move the position.
  constexpr std::int64_t kCheapToRepeat = 10'000;
  if (!any(kNew) && !any(kOver) && last - position() < kCheapToRepeat) return;
  Store::Transaction transaction(store_, sql::Access::Write);
  database_.run("INSERT INTO notices SELECT run, number, 0, ?3 " + kNew, {after, last, now});
  database_.run("DELETE " + kOver, {after, last});
  database_.run("UPDATE noticed SET position = ?1", {last});
  transaction.commit();
}

std::vector<NoticeRow> Outbox::due_by(Millis moment, std::size_t limit) {
  return database_.all(
      "SELECT run, number, attempts FROM notices WHERE due <= ?1 ORDER BY due LIMIT ?2",
      {moment, limit}, [](const sql::Row& row) {
        return NoticeRow{row.bytes(0), row.number(1).value_or(0), row.number(2).value_or(0)};
      });
}

void Outbox::note_attempt(const NoticeRow& notice, std::optional<Millis> next) {
  database_.run(
      "UPDATE notices SET attempts = attempts + 1, due = ?3 WHERE run = ?1 AND number = ?2",
      {notice.run, notice.number, next});
}

void Outbox::make_all_due(Millis now) {
  database_.run("UPDATE notices SET due = ?1 WHERE due > ?1", {now});
}

std::int64_t Outbox::count_waits() {
  return database_
      .one(fmt::format("SELECT count(*) FROM waits WHERE {}", kForPeople), {}, first_number)
      .value_or(0);
}

}  // namespace flow
