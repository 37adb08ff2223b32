#include <chrono>

#include "vm/base/error.h"
#include "vm/base/limits.h"
#include "vm/store/copying.h"
#include "vm/store/location.h"
#include "vm/store/postgres_dialect.h"
#include "vm/store/postgres_leases.h"
#include "vm/store/schema.h"

namespace flow::sql {
namespace {

using Moment = std::chrono::steady_clock::time_point;

constexpr std::string_view kOwnSchema = R"(
CREATE TABLE flowvm (format BIGINT NOT NULL);
CREATE OR REPLACE FUNCTION refuse_truncate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$;
)";

/// PostgreSQL's own time-out misses a writer that stalls halfway through a pipeline. Whoever gives
/// up waiting for it connects anew, and runs this.
constexpr std::string_view kCutOffStalledWriter = R"(
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid = CAST(hashtext('flowvm') AS oid)
  AND datname = current_database() AND usename = current_user
  AND wait_event = 'ClientRead' AND query_start < now() - interval '{} milliseconds')";

/// Plans are kept, so one made while a table was small must not scan it.
std::string settings() {
  return fmt::format(
      "SELECT set_config('search_path', quote_ident(current_schema), false); "
      "SET lock_timeout = {}; SET enable_seqscan = off; SET jit = off; "
      "SELECT set_config('synchronous_commit', 'on', false) "
      "WHERE current_setting('synchronous_commit') = 'off'",
      limits::kStoreBusyMs);
}

class Postgres final : public Database {
 public:
  explicit Postgres(const std::string& url) : url_(url), link_(url, settings()) {
    if (!has_table("flowvm")) create_schema();
    const auto format = one("SELECT format FROM flowvm", {},
                            [](const Row& row) { return row.number(0).value_or(0); });
    if (format != kStoreFormat) {
      fail("store_error", "the store {} has format {}, and this flowvm reads format {}",
           shown_location(url_), format.value_or(0), kStoreFormat);
    }
  }

  void execute(std::string_view statement, std::span<const Parameter> parameters,
               const OnRow& on_row) override {
    reconnect();
    link_.queue(statement, parameters);
    if (on_row || !access_ || link_.is_full()) link_.flush(on_row);
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::Postgres; }
  void define(std::string_view schema) override {
    reconnect();
    link_.script(postgres_schema(schema));
  }
  bool has_table(std::string_view name) override {
    return !all("SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = CAST(?1 "
                "AS name)",
                {name}, [](const Row&) { return 1; })
                .empty();
  }

  /// Writers take turns, as on SQLite: the log is one chain, and budgets, keys and the brake are
  /// read and spent in one turn. A writer that stalls in its turn is cut off.
  void begin(Access access) override {
    static const auto kPatience =
        fmt::format("SET LOCAL idle_in_transaction_session_timeout = {}", kLeaseMs);
    reconnect();
    access_ = access;
    if (access == Access::Read)
      return link_.queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    link_.queue("BEGIN ISOLATION LEVEL READ COMMITTED");
    link_.queue(kPatience);
    link_.queue("SELECT pg_advisory_xact_lock(hashtext('flowvm'), hashtext(current_schema))");
  }
  void commit() override {
    if (access_ == Access::Write) link_.queue("NOTIFY flowvm");
    link_.queue("COMMIT");
    const auto done = attempt([&] { link_.flush(); });
    if (!done && done.error().code == "store_error" && access_ == Access::Write) {
      fail("store_error",
           "{}\nThat came during a commit, which may have been stored. Look at the runs before you "
           "start one again without an idempotency key",
           done.error().message);
    }
    or_fail(done);
    access_.reset();
  }
  void roll_back() noexcept override {
    link_.discard_queue();
    if (!std::exchange(access_, std::nullopt)) return;
    // If this fails, the connection is closed, which comes to the same.
    std::ignore = attempt([&] { link_.script("ROLLBACK"); });
  }

  std::int64_t outside_version() override {
    constexpr std::chrono::milliseconds kLookAnyway{500};
    if (access_) return ++version_;
    reconnect();
    if (!std::exchange(is_listening_, true)) link_.script("LISTEN flowvm");
    const auto now = std::chrono::steady_clock::now();
    if (!link_.take_notifications() && now < next_look_) return version_;
    next_look_ = now + kLookAnyway;
    return ++version_;
  }

  std::unique_ptr<Lease> try_lease(std::string_view name) override {
    if (!leases_) leases_ = std::make_shared<PostgresLeases>(url_);
    return leases_->try_lease(name);
  }

  void scrub() override { run("VACUUM FULL commits, blobs, records, snapshots"); }

  void copy_to(const std::string& path) override {
    const auto copy = open_sqlite(path);
    copy->begin(Access::Write);
    begin(Access::Read);
    const auto copied = attempt([&] { copy_store(*this, *copy); });
    roll_back();
    or_fail(copied);
    copy->commit();
  }

 private:
  /// Never in a transaction, whose first part would be lost.
  void reconnect() {
    if (access_ || link_.is_alive()) return;
    is_listening_ = false;
    link_.connect();
    link_.script(fmt::format(kCutOffStalledWriter, kLeaseMs));
  }

  void create_schema() {
    begin(Access::Write);
    if (!has_table("flowvm")) {
      // The index's script drops tables by name.
      if (!all("SELECT 1 FROM pg_tables WHERE schemaname = current_schema", {}, [](const Row&) {
             return 1;
           }).empty()) {
        fail("store_error",
             "{} has another program's tables; give flowvm an empty database or schema",
             shown_location(url_));
      }
      for (const auto schema : {kOwnSchema, kLedgerSchema, kIndexSchema}) define(schema);
      run("INSERT INTO flowvm VALUES (?1)", {kStoreFormat});
    }
    commit();
  }

  std::string url_;
  PostgresLink link_;
  std::optional<Access> access_;  // Of the open transaction.
  bool is_listening_ = false;
  std::int64_t version_ = 0;
  Moment next_look_;
  std::shared_ptr<PostgresLeases> leases_;
};

}  // namespace

std::unique_ptr<Database> open_postgres(const std::string& url) {
  return std::make_unique<Postgres>(url);
}

}  // namespace flow::sql
