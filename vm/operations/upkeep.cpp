#include "vm/operations/upkeep.h"

#include <unistd.h>

#include <filesystem>

#include "vm/base/file.h"
#include "vm/operations/log_audit.h"
#include "vm/store/copying.h"
#include "vm/store/location.h"

namespace flow {
namespace {

Value identify_operator(Store& store, const Credential& credential) {
  if (identify(store, credential)["agent"].is_true())
    fail("not_allowed", "this is for a person to do, and the token is an agent's");
  return identify_with_role(store, credential, "operator");
}

Value describe(const PublicKey& key) {
  return Value::record({{"id", key.id()}, {"public_key", key.pem()}});
}

void require_erasable(Store& store, const std::string& run) {
  const auto row = store.run(run);
  if (!row) fail_unknown_run(run);
  if (root_of(run) != run)
    fail("invalid_input", "{} is a child run, and shares its values with its root; erase {}", run,
         root_of(run));
  // From the ledger, since the index is not signed.
  const auto commits = store.commits(run);
  if (commits.empty() || !commits.back().last)
    fail("run_not_ended", "run {} has not ended; cancel it first", run);
  for (const auto& rerun : store.reruns_of(row->origin.empty() ? run : row->origin)) {
    if (!rerun.ended)
      fail("run_not_ended",
           "the rerun {} may still need the writes of run {}; finish or cancel it first", rerun.id,
           run);
  }
}

/// A consultation's input is a copy of what its subject was given and produced.
Names with_consultations(Store& store, Names runs) {
  for (std::size_t next = 0; next < runs.size(); ++next) {
    for (const auto& linked : store.runs_linked_to(runs[next])) {
      if (linked.relation == "consultation" && std::ranges::count(runs, linked.id) == 0)
        runs.push_back(linked.id);
    }
  }
  return runs;
}

/// The other runs of its family that still have their payloads.
Names relatives(Store& store, const std::string& run) {
  const auto origin = store.run(run).value_or(RunRow()).origin;
  Names family{origin.empty() ? run : origin};
  for (const auto& rerun : store.reruns_of(family.front())) family.push_back(rerun.id);
  std::erase_if(family, [&](const std::string& each) { return store.is_erased(each); });
  return family;
}

}  // namespace

Value public_key(Workspace& workspace) {
  auto& store = workspace.store();
  // Until the log has an entry, the key may have to be made, and only by one process.
  const auto view = store.notary().size() > 0
                        ? store.view_with_key()
                        : std::make_unique<Store::Transaction>(store, sql::Access::Write);
  return describe(store.notary().key().public_key());
}

Value rotate_key(Workspace& workspace, bool adopt) {
  auto& store = workspace.existing_store();
  Store::Transaction transaction(store, sql::Access::Write);
  store.notary().rotate(workspace.clock.now(), adopt);
  transaction.commit();
  // Asking for it moves the new key into the old one's place.
  return public_key(workspace);
}

Value make_checkpoint(Workspace& workspace) {
  auto& store = workspace.existing_store();
  store.enter_receipts(sql::Access::Write);
  const auto one_view = store.view_with_key();
  const auto last = store.notary().last_entry();
  if (!last) fail("not_found", "the store's log is empty, so there is nothing to state");
  const auto& key = store.notary().key();
  const auto entry = last->open();
  return Checkpoint{entry.store, entry.number + 1, last->hash(), workspace.clock.now(),
                    key.public_key()}
      .sign(key);
}

Value erase_runs(Workspace& workspace, const Credential& credential, const Names& named,
                 const std::string& reason) {
  auto& store = workspace.existing_store();
  Store::Transaction transaction(store, sql::Access::Write);
  const auto by = identify_operator(store, credential);
  if (trim(reason).empty())
    fail("invalid_input", "an erasure needs a reason, which stays on the log");
  auto on_record = erasures_on_record(store, store.notary().trust());

  const auto runs = with_consultations(store, named);
  for (const auto& run : runs) {
    require_erasable(store, run);
    if (on_record.insert(run).second) {
      store.notary().note(EntryKind::Erasure,
                          Value::record({{"run", run}, {"by", by}, {"reason", reason}}),
                          workspace.clock.now());
    }
    store.erase(run);
  }
  transaction.commit();
  if (const auto scrubbed = attempt([&] { store.scrub(); }); !scrubbed) {
    fail("run_interrupted",
         "{}\nThe erasure is on record, but the store's files may still hold traces. Run this "
         "command again.",
         scrubbed.error().message);
  }
  std::set<std::string> others;
  for (const auto& run : runs)
    std::ranges::copy(relatives(store, run), std::inserter(others, others.end()));
  return Value::record({{"erased", runs}, {"reruns", Names(others.begin(), others.end())}});
}

Value back_up(Workspace& workspace, const std::string& path) {
  auto& store = workspace.existing_store();
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored))
    fail("file_error", "{} exists; a backup goes to a new file", path);
  // Taken before the copy: all that the original may do without the backup's knowledge is later.
  const auto time = workspace.clock.now() - 1;
  const auto draft = fmt::format("{}.{}.part", path, getpid());
  const auto copied = attempt([&] {
    or_fail(write_private_file(draft, ""));
    store.copy_to(draft);
    Store(sql::open_sqlite(draft)).hold(time);
    or_fail(publish_file(draft, path));
  });
  if (!copied) std::filesystem::remove(draft, ignored);
  or_fail(copied);
  return Value::record({{"backup", printable(path)},
                        {"time", format_time(time)},
                        {"key", printable(store.notary().key_path())}});
}

Value move_store(Workspace& workspace, const Credential& credential, const std::string& location) {
  auto& store = workspace.existing_store();
  identify_operator(store, credential);
  if (!sql::is_url(location))
    fail("usage", "name the new store as postgresql://USER@HOST/DATABASE");
  Store target(sql::open_database(location));
  const auto shown = sql::shown_location(location);
  if (target.notary().last_entry())
    fail("store_conflict", "{} is in use as a store; move into an empty one", shown);
  Store::Transaction holding(store, sql::Access::Write);
  workspace.require_released();
  Store::Transaction filling(target, sql::Access::Write);
  copy_store(store.database(), target.database());
  store.hold(workspace.clock.now());
  // In this order, no crash can leave two stores that both write.
  holding.commit();
  filling.commit();
  return Value::record({{"store", printable(shown)},
                        {"key", printable(workspace.key_path())},
                        {"unfinished", target.unfinished_roots()}});
}

Value release_writes(Workspace& workspace, const Credential& credential,
                     bool trust_unfinished_runs) {
  auto& store = workspace.existing_store();
  Store::Transaction transaction(store, sql::Access::Write);
  const auto by = identify_operator(store, credential);
  const auto held = store.held_since();
  if (!held) fail("not_found", "this store's writes are not held");
  const auto note = Value::record(
      {{"by", by}, {"backup_time", format_time(*held)}, {"trusted", trust_unfinished_runs}});
  store.notary().note(EntryKind::Release, note, workspace.clock.now());
  store.release(trust_unfinished_runs);
  transaction.commit();
  return note.with({{"unfinished", store.unfinished_roots()}});
}

}  // namespace flow
