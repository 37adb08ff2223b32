#pragma once

#include <map>
#include <memory>

#include "vm/bytecode/program.h"
#include "vm/ledger/chain.h"
#include "vm/store/database.h"
#include "vm/store/rows.h"

namespace flow {

/// Every query of the product. It holds no rule; what must be atomic goes inside a Transaction.
class Store {
 public:
  explicit Store(std::unique_ptr<sql::Database> database) : database_(std::move(database)) {}

  /// Rolls back unless it is committed. One that begins inside another is part of it.
  class Transaction {
   public:
    Transaction(Store& store, sql::Access access);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();
    void commit();

   private:
    Store& store_;
    bool outermost_;
  };

  std::int64_t outside_version() { return database_->outside_version(); }

  std::unique_ptr<sql::Lease> try_lease(std::string_view root) {
    return database_->try_lease(root);
  }

  // ledger_queries.cpp
  void add_program(const ProgramRef& program);
  /// Throws `ledger_damaged` if it is missing or does not verify.
  ProgramRef program(const std::string& checksum);
  /// Throws `store_conflict` unless it follows the run's last commit: this is the fence.
  void append(const Commit& commit);
  std::vector<Commit> commits(std::string_view run, std::uint64_t from_event = 0);
  /// The head of the commit that ends just before this event.
  std::optional<Digest> head_before(std::string_view run, std::uint64_t event);
  std::uint64_t event_count(std::string_view run);
  /// Every run that has a ledger, whatever the index says; with a root, only it and its children.
  Names ledger_runs(std::string_view root = "");
  void add_blob(std::string_view root, const Blob& blob);
  std::optional<std::string> blob(std::string_view root, const Digest& digest);

  // index_queries.cpp
  void put_run(const RunRow& run);
  void set_quarantine(std::string_view run, std::string_view damage);
  std::optional<RunRow> run(std::string_view id);
  std::optional<RunRow> run_with_key(std::string_view key);
  /// Newest first.
  std::vector<RunRow> runs(const RunFilter& filter);
  std::vector<RunRow> reruns_of(std::string_view origin);
  Names indexed_runs(std::string_view root);
  Names unfinished_roots();
  void put_wait(const WaitRow& wait);
  void remove_wait(std::string_view run, WaitId number);
  std::vector<WaitRow> waits_of(std::string_view run);
  /// The runs that wait for a person, oldest first.
  Names runs_awaiting_people();
  void add_record(const RecordRow& record);
  std::vector<RecordRow> records_in(std::string_view collection);
  std::vector<RecordRow> records_of(std::string_view run);
  Names collections();
  /// Counts for the root and for the whole store, by the hour.
  void add_usage(std::string_view root, Millis time, Usage usage);
  /// From the hour of `since` on; with no root, the whole store's.
  Usage usage(std::string_view root, Millis since);
  void put_snapshot(std::string_view run, std::string_view bytes);
  void remove_snapshot(std::string_view run);
  std::optional<std::string> snapshot(std::string_view run);
  void reset_indexes() { database_->reset_indexes(); }

  // token_queries.cpp
  void add_token(const TokenRow& token);
  std::vector<TokenRow> tokens();
  std::optional<TokenRow> token_with_hash(const Digest& hash);
  bool has_personal_token();
  /// Gives how many were still valid.
  std::int64_t revoke_tokens(std::string_view name_or_id, Millis now);

 private:
  using Parameters = std::initializer_list<sql::Parameter>;

  template <class Read>
  auto all(std::string_view query, Parameters parameters, Read read) {
    std::vector<decltype(read(std::declval<const sql::Row&>()))> found;
    database_->run(query, parameters, [&](const sql::Row& row) { found.push_back(read(row)); });
    return found;
  }
  template <class Read>
  auto one(std::string_view query, Parameters parameters, Read read) {
    auto found = all(query, parameters, read);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }
  /// Just after the id of every run under a root, or under any.
  static std::string after_tree(std::string_view root) {
    return root.empty() ? "\U0010FFFF" : std::string(root) + ".";
  }
  static std::string first_column(const sql::Row& row) { return row.bytes(0); }

  std::unique_ptr<sql::Database> database_;
  bool in_transaction_ = false;
  std::map<std::string, ProgramRef> programs_;  // Known to be stored, by checksum.
  std::map<std::string, ProgramRef> uncommitted_programs_;
};

}  // namespace flow
