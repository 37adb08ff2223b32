// The ledger in the order in which it was committed, for whoever only watches. It reads no payload.
#pragma once

#include "vm/store/store.h"

namespace flow {

class Feed {
 public:
  struct Place {
    std::int64_t position = 0;
    std::string run;
  };
  /// The commit is marked as erased, so that it unpacks without its payloads.
  struct Entry {
    std::int64_t position = 0;
    Commit commit;
  };

  explicit Feed(Store& store) : database_(store.database()) {}

  std::vector<Entry> after(std::int64_t position, std::size_t limit);
  /// Throws `ledger_damaged` if there is none.
  Commit at(std::int64_t position);
  /// A run's commits that lie before one of its events.
  std::vector<Entry> before(std::string_view run, std::uint64_t event);

  // Of a run and its children.
  std::vector<Place> places_under(const std::string& run);
  std::int64_t events_under(const std::string& run);

  /// How many runs have a wait of either kind.
  std::int64_t runs_waiting_for(std::string_view kind, std::string_view or_kind);

 private:
  sql::Database& database_;
};

}  // namespace flow
