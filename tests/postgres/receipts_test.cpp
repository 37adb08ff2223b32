// Writers on PostgreSQL do not wait for the one that is adding to the log.
#include "tests/postgres/either.h"
#include "tests/support/test.h"
#include "vm/store/location.h"

namespace flow::test {
namespace {

constexpr std::string_view kLog = "(hashtext('flowvm log'), hashtext(current_schema))";

/// A store with a run that waits, whose commits have only receipts.
struct Behind : Either {
  Behind() : Either(true) {
    approve(run());
    hold_log();
    waiting = run();
    REQUIRE(waiting["status"] == "waiting");
    REQUIRE(receipts() > 0);
  }

  void hold_log() const { database->run(fmt::format("SELECT pg_advisory_lock{}", kLog)); }
  void free_log() const { database->run(fmt::format("SELECT pg_advisory_unlock{}", kLog)); }
  [[nodiscard]] std::int64_t receipts() const {
    return database->integer("SELECT count(*) FROM receipts");
  }
  void tamper(const std::string& change) const {
    database->define("SET session_replication_role = replica; " + change);
  }

  std::unique_ptr<sql::Database> database = sql::open_database(store);
  Value waiting;
};

}  // namespace

TEST_CASE("a run goes through while another writer is in the middle of its transaction") {
  const Either project(true);
  project.run();
  const auto other = sql::open_database(project.store);
  other->begin(sql::Access::Shared);
  REQUIRE(other->reserve("SELECT 1", nullptr).has_log);
  CHECK(project.run()["status"] == "waiting");
  CHECK_NOTHROW(other->commit());
  CHECK(project.verifies());
}

TEST_CASE("a run with only receipts goes on and verifies, and the next writer enters them") {
  const Behind project;
  CHECK(project.approve(project.waiting)["status"] == "completed");
  CHECK(project.verifies());
  CHECK(project.on("verify", project.waiting)["verified"].is_true());
  project.free_log();
  project.run();
  CHECK(project.receipts() == 0);
  CHECK(project.flowvm({"reindex"}).code == 0);
  CHECK(project.verifies());
}

TEST_CASE("a server that has nothing to write enters receipts") {
  const Behind project;
  project.free_log();
  const auto server = project.start_flowvm({"serve", "--listen", "127.0.0.1:0"});
  wait_until([&] { return project.receipts() == 0; });
  CHECK(project.verifies());
}

TEST_CASE("a checkpoint covers the writers that left receipts") {
  const Behind project;
  project.free_log();
  project.write("now.json", project.flowvm({"checkpoint"}).out);
  REQUIRE(project.flowvm({"export", project.waiting["run"].text(), "-o", "run.flowp"}).code == 0);
  CHECK_THAT(project.flowvm({"verify", "run.flowp", "--checkpoint", "now.json"}).out,
             Contains("was on the store's log at the checkpoint"));
}

TEST_CASE("receipts last through an export, a backup and a change of key") {
  const Behind project;
  project.free_log();
  SECTION("an export") {
    REQUIRE(project.flowvm({"export", project.waiting["run"].text(), "-o", "run.flowp"}).code == 0);
    CHECK(project.vm({"verify", "run.flowp"})["verified"].is_true());
  }
  SECTION("a backup, which is moved back") {
    REQUIRE(project.flowvm({"backup", "copy.db"}).code == 0);
    project.write("flow.yaml", "store: copy.db\nkey: .flow/store.db.key");
    CHECK(project.verifies());
    REQUIRE(project.flowvm({"release", "--nothing-ran-since"}).code == 0);
    const auto url = empty_database();
    REQUIRE(project.flowvm({"move", url}).code == 0);
    project.write("flow.yaml", "store: " + url);
  }
  SECTION("a rotation") { REQUIRE(project.flowvm({"key", "rotate"}).code == 0); }
  SECTION("a lost key") {
    std::filesystem::remove(project.path(".flow/store.db.key"));
    REQUIRE(project.flowvm({"key", "rotate", "--adopt"}).code == 0);
  }
  CHECK(project.approve(project.waiting)["status"] == "completed");
  CHECK(project.verifies());
}

TEST_CASE("a receipt that is forged or gone vouches for nothing, and stops no other run") {
  const Behind project;
  project.tamper(GENERATE("UPDATE receipts SET signature = sha512(body)", "DELETE FROM receipts",
                          "UPDATE receipts SET body = body || '\\x00'"));
  project.free_log();
  CHECK(project.approve(project.run())["status"] == "completed");
  CHECK(error_code(project.approve(project.waiting)) == "ledger_damaged");
  CHECK(!project.verifies());
}

TEST_CASE("a run that is removed from under its receipt is missed") {
  const Behind project;
  project.tamper(
      fmt::format("DELETE FROM commits WHERE entry < 0; DELETE FROM runs WHERE id >= '{0}'; "
                  "DELETE FROM waits; DELETE FROM records WHERE run >= '{0}'",
                  project.waiting["run"].text()));
  const auto report = project.flowvm({"verify"});
  CHECK(report.code == 1);
  CHECK_THAT(report.out + report.err, Contains("a run was removed or cut short"));
}

TEST_CASE("a run whose rejection is removed from under its receipt is not exported") {
  const Behind project;
  const auto run = project.waiting["run"].text();
  project.tamper("CREATE TEMP TABLE was AS TABLE runs; CREATE TEMP TABLE waited AS TABLE waits");
  project.flowvm({"reject", first_wait(project.waiting), "--reason", "no"});
  project.tamper(
      "DELETE FROM commits WHERE position >= (SELECT max(start) FROM receipts); DELETE FROM runs; "
      "INSERT INTO runs TABLE was; INSERT INTO waits TABLE waited");
  const auto report = project.flowvm({"verify", run});
  CHECK_THAT(report.out + report.err, Contains("a run was removed or cut short"));
  CHECK(error_code(project.vm({"export", run, "-o", "run.flowp"})) == "ledger_damaged");
}

TEST_CASE("a receipt that is put back after it was entered counts for nothing") {
  const Behind project;
  project.tamper("CREATE TEMP TABLE kept AS TABLE receipts");
  // One that writes alone does not need the log's lock, which the writer before may still have.
  project.token("ada");
  REQUIRE(project.receipts() == 0);
  project.free_log();
  project.tamper("INSERT INTO receipts TABLE kept");
  CHECK(project.flowvm({"checkpoint"}).code == 0);
  CHECK(project.verifies());
}

}  // namespace flow::test
