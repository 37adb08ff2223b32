// A transaction that finds another adding to the log does not wait for it. It signs a receipt for
// its commits, and the next one that has the log enters it there.
#pragma once

#include "vm/ledger/log.h"
#include "vm/store/database.h"

namespace flow {

struct Receipt {
  std::string store;
  std::int64_t start = 0;  // The position of its first commit.
  Millis time = 0;
  std::uint64_t commits = 0;
  Digest root;

  FLOW_WIRE(store, start, time, commits, root)
};

class Receipts {
 public:
  explicit Receipts(sql::Database& database) : database_(database) {}

  void add(const Receipt& receipt, const SigningKey& signer);
  void remove(std::int64_t start);
  [[nodiscard]] bool is_empty() { return !database_.exists("SELECT 1 FROM receipts LIMIT 1"); }

  /// Those that were made for the log that ends with this entry, and by its key; oldest first.
  /// Any other counts for nothing, and nor does one that the log has already.
  std::vector<Receipt> genuine(const LogEntry& last, std::optional<std::int64_t> start = {});

 private:
  sql::Database& database_;
};

}  // namespace flow
