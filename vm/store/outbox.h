// The notices that approvers are owed: one for each wait for a person. A notice that was delivered
// keeps its row for as long as the wait lasts, so that it is not sent again.
#pragma once

#include "vm/store/store.h"

namespace flow {

struct NoticeRow {
  std::string run;  // Empty for the one notice of all that waited before there was an outbox.
  std::int64_t number = 0;
  std::int64_t attempts = 0;
};

class Outbox {
 public:
  explicit Outbox(Store& store) : store_(store), database_(store.database()) {}

  /// Makes the tables, unless they are there. Notices are owed from then on.
  void open(Millis now);
  /// So many entries of the log have been looked at. Later ones may have been.
  std::uint64_t entries_seen();
  /// Takes in the waits of the runs that the log covers from one entry up to another.
  void collect(std::uint64_t first, std::uint64_t end, Millis now);

  /// The most overdue first.
  std::vector<NoticeRow> due_by(Millis moment, std::size_t limit);
  /// With no time for the next attempt, it is settled.
  void note_attempt(const NoticeRow& notice, std::optional<Millis> next);
  void make_all_due(Millis now);
  std::int64_t count_waits();

 private:
  Store& store_;
  sql::Database& database_;
};

}  // namespace flow
