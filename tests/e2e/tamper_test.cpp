#include "tests/support/project.h"
#include "tests/support/store_file.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kAudited = R"(
  flow child(text: string) -> int { step inner = jot(text: "inner")  return text.len() }
  flow main(text: string) {
    step length = child(text: text)
    step saved = note(text: "pay 100") approve(by: "editor")
  })";

/// Long enough to be stored as a blob.
std::string long_input() { return "text: " + std::string(2'000, 'x'); }

/// SQL that changes the first byte of `where` in each row that holds it.
std::string overwrite(std::string_view table, std::string_view column, std::string_view where) {
  return fmt::format(
      "UPDATE {0} SET {1} = CAST(substr({1}, 1, instr({1}, CAST('{2}' AS BLOB)) - 1) || 'Z' || "
      "substr({1}, instr({1}, CAST('{2}' AS BLOB)) + 1) AS BLOB) WHERE instr({1}, CAST('{2}' AS "
      "BLOB))",
      table, column, where);
}

void fill(const Project& project) {
  project.approve(project.run(long_input()));
  project.run(long_input());
  project.token("leaver");
  project.vm({"token", "revoke", "leaver"});
  REQUIRE(project.verifies());
}

}  // namespace

TEST_CASE("the database itself refuses to change evidence or an ending") {
  const Project project(kAudited);
  fill(project);
  const StoreFile store(project);
  const std::string append = "INSERT INTO commits SELECT NULL, run, ";
  const std::string rest = ", 1, 0, head, entry, events, payloads FROM commits WHERE ";
  const auto after_the_end = append + "first + count" + rest + "last";
  const auto after_a_gap = append + "99" + rest + "NOT last";
  for (const auto& sql : Names{"UPDATE commits SET payloads = NULL", "DELETE FROM commits",
                               "REPLACE INTO commits SELECT * FROM commits", after_the_end,
                               after_a_gap, "UPDATE blobs SET bytes = x'00'", "DELETE FROM blobs",
                               "UPDATE bundles SET bytes = x'00'", "DELETE FROM bundles",
                               "UPDATE records SET value = '{}'", "DELETE FROM records",
                               "UPDATE runs SET status = 'waiting' WHERE ended",
                               "UPDATE tokens SET revoked = NULL", "DELETE FROM tokens"}) {
    CAPTURE(sql);
    const auto result = store.attempt(sql);
    REQUIRE_FALSE(result.has_value());
    CHECK_THAT(result.error().message,
               Catch::Matches(".*(append-only|must follow|pinned|stays ended|only be revoked).*"));
  }
  CHECK(project.verifies());
}

TEST_CASE("replacing a row changes no more than updating it could") {
  const Project project(kAudited);
  fill(project);
  const auto tokens = project.vm({"token", "list"});
  const StoreFile store(project);
  for (const auto* sql :
       {"REPLACE INTO blobs SELECT root, digest, x'00' FROM blobs",
        "REPLACE INTO bundles SELECT checksum, fingerprint, x'00' FROM bundles",
        "REPLACE INTO records SELECT position, collection, id, run, site, time, '{}' FROM records",
        "REPLACE INTO tokens SELECT id, hash, name, roles, agent, created, NULL FROM tokens"})
    std::ignore = store.attempt(sql);
  CHECK(project.vm({"token", "list"}) == tokens);
  CHECK(project.verifies());
}

TEST_CASE("verify finds a change to the ledger, and says where") {
  const auto [sql, finding] = GENERATE(table<std::string, std::string>({
      {overwrite("commits", "events", "approve"), "do not hash to the recorded head"},
      {overwrite("commits", "payloads", "pay 100"), "payload does not match its digest"},
      {overwrite("blobs", "bytes", "xxxx"), "does not match its digest"},
      {overwrite("bundles", "bytes", "pay 100"), "bundle"},
      {"UPDATE commits SET head = zeroblob(32)", "do not hash to the recorded head"},
      {"UPDATE commits SET payloads = NULL WHERE first > 0", "is damaged at the commit"},
      {"UPDATE commits SET last = 1", "does not describe its events"},
      {"DELETE FROM blobs", "is missing"},
      {"DELETE FROM bundles", "bundle"},
      {"DELETE FROM commits WHERE first > 0", "later commits were removed"},
      {"DELETE FROM commits WHERE first = 0 AND NOT last", "event 0: it is missing"},
      {"DELETE FROM commits WHERE run LIKE '%-%'; DELETE FROM runs WHERE id LIKE '%-%'",
       "its parent records its ending"},
      {"DELETE FROM commits WHERE run NOT LIKE '%-%'", "not the child that its parent started"},
  }));
  CAPTURE(sql);
  const Project project(kAudited);
  fill(project);
  StoreFile(project).tamper(sql);
  const auto verified = project.flowvm({"verify"});
  CHECK(verified.code == 1);
  CHECK_THAT(verified.out, Contains("not verified") && Contains(finding));
}

TEST_CASE("verify finds a change to an index, and reindex rebuilds it from the ledger") {
  const std::string sql = GENERATE("UPDATE runs SET status = 'failed'", "DELETE FROM runs",
                                   "DELETE FROM waits", "UPDATE records SET value = '{}'",
                                   "DELETE FROM records", "UPDATE records SET collection = 'other'",
                                   "INSERT INTO records VALUES (NULL, 'notes', 'made-up', (SELECT "
                                   "min(id) FROM runs), 'saved', 0, '{}')",
                                   "INSERT INTO runs (id, flow, fingerprint, status, started) "
                                   "VALUES ('run_0', 'main', '', 'completed', 0)");
  CAPTURE(sql);
  const Project project(kAudited);
  fill(project);
  const auto listings = [&] {
    return Value(
        List{project.vm({"runs"}), project.vm({"approvals"}), project.vm({"records", "notes"})});
  };
  const auto before = listings();
  StoreFile(project).tamper(sql);
  CHECK_FALSE(project.verifies());
  CHECK(project.vm({"reindex"})["runs"] == 4);
  CHECK(listings() == before);
  CHECK(project.verifies());
}

TEST_CASE("verify finds a record that belongs to no run") {
  const Project project(kAudited);
  fill(project);
  StoreFile(project).query(
      "INSERT INTO records VALUES (NULL, 'notes', 'made-up', 'run_0', 'saved', 0, '{}')");
  CHECK_FALSE(project.verifies());
}

TEST_CASE("unreadable state becomes null: instead, that run is quarantined and others go on") {
  const Project project(kAudited);
  const auto damaged = project.run(long_input());
  const auto healthy = project.run("text: short");
  const StoreFile store(project);
  store.query("CREATE TEMP TABLE backup AS SELECT * FROM blobs");
  const auto digest =
      store.query("SELECT lower(hex(digest)) FROM blobs WHERE length(bytes) > 2000");
  store.tamper(overwrite("blobs", "bytes", "xxxx"));

  const auto refused = project.flowvm({"approve", first_wait(damaged)});
  CHECK(refused.code == 1);
  CHECK_THAT(refused.err, Contains("quarantined") && Contains(digest));
  CHECK_THAT(project.flowvm({"runs"}).out, Contains("quarantined"));
  CHECK(project.flowvm({"resume", "--all"}).code == 1);
  CHECK(column(project.vm({"approvals"}), "id") == Names{first_wait(healthy)});
  CHECK(project.notes() == Names{"inner", "inner"});
  CHECK(project.approve(healthy)["status"] == "completed");
  CHECK(project.on("verify", healthy)["verified"] == true);

  store.tamper("DELETE FROM blobs; INSERT INTO blobs SELECT * FROM backup");
  CHECK(project.approve(damaged)["status"] == "completed");
  CHECK_THAT(project.flowvm({"runs"}).out, !Contains("quarantined"));
}

TEST_CASE("the chain holds salted digests, and no run's values") {
  const Project project(kAudited);
  fill(project);
  const StoreFile store(project);
  CHECK(store.number(
            "SELECT count(*) FROM commits WHERE instr(payloads, CAST('pay 100' AS BLOB))") > 0);
  CHECK(store.number("SELECT count(*) FROM commits WHERE instr(events, CAST('pay 100' AS BLOB))") ==
        0);
  // Both runs were given the same text.
  CHECK(store.number("SELECT count(DISTINCT digest) FROM blobs WHERE length(bytes) > 2000") == 2);
}

}  // namespace flow::test
