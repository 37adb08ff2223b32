// For jobs that go through every run, in memory that does not grow with the store.
#pragma once

#include "vm/store/store.h"

namespace flow {

// With a root, these two give only it and its children.
/// Every run that has a ledger, in order. `visit` may use the store.
void for_each_ledger_run(Store& store, std::string_view root,
                         const std::function<void(const std::string&)>& visit);
/// Those that an index names, and that have no ledger.
Names runs_without_ledger(Store& store, std::string_view root);

/// Takes records in any order, and adds them oldest first. It needs a transaction that writes.
class RecordSorter {
 public:
  explicit RecordSorter(Store& store);

  void take(const RecordRow& record);
  void add_all();

 private:
  sql::Database& database_;
  std::int64_t count_ = 0;
};

}  // namespace flow
