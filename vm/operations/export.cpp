#include "vm/base/limits.h"
#include "vm/operations/log_audit.h"
#include "vm/operations/packs.h"
#include "vm/operations/tree_audit.h"
#include "vm/runtime/run_tips.h"

namespace flow {
namespace {

/// Entries show other runs only as hashes. They are there so that a checkpoint can be tied in.
void add_log(Pack& pack, Notary& notary, std::uint64_t checkpoint_size) {
  const auto add = [&](std::uint64_t number) {
    const auto entry = notary.entry(number);
    if (entry) pack.log[number] = *entry;
    return entry.has_value();
  };
  const auto first = notary.entry_covering(pack.run, 0).value_or(0);
  const auto end = std::max(first + limits::kLogEntriesInPack, checkpoint_size);
  for (auto number = first; number < end && add(number); ++number) {
  }
  for (const auto& [run, inclusion] : pack.inclusions) add(inclusion.entry);
  for (const auto kind : {EntryKind::Key, EntryKind::Erasure}) {
    for (const auto& each : notary.entries_of(kind)) {
      const auto entry = each.open();
      if (kind == EntryKind::Key || entry.note["run"] == pack.run) pack.log[entry.number] = each;
    }
  }
}

std::uint64_t size_at(const Value& statement, Notary& notary, const Trust& trust) {
  const auto size = attempt([&] {
    const auto store_id = notary.last_entry().value_or(SignedEntry()).open().store;
    const auto checkpoint = require_checkpoint(statement, trust, store_id);
    if (notary.entry(checkpoint.size - 1).value_or(SignedEntry()).hash() != checkpoint.head)
      fail("malformed", "the log was cut off or rewritten since");
    return checkpoint.size;
  });
  if (!size) fail("invalid_input", "cannot use the checkpoint: {}", size.error().message);
  return *size;
}

std::string make_pack(Workspace& workspace, const std::string& run,
                      const std::optional<Value>& checkpoint) {
  auto& store = workspace.store();
  if (store.event_count(run) == 0) fail_unknown_run(run);
  auto& notary = store.notary();
  const auto& key = notary.key();
  const auto trust = notary.trust();
  Pack pack{.run = std::string(root_of(run)),
            .exported = workspace.clock.now(),
            .signer = key.public_key()};

  const auto reach = checkpoint ? size_at(*checkpoint, notary, trust) : 0;

  Findings findings;
  RunTips unanchored;
  const auto ids = store.ledger_runs(pack.run);
  audit_tree(store, ids, findings, [&](const Derived& derived, bool anchored) {
    const auto& id = derived.run.state.id();
    if (id == pack.run) pack.bundle = derived.run.code.program->bytes();
    if (!anchored) unanchored.emplace_back(id, derived.run.tip);
    std::ranges::move(store.commits(id), std::back_inserter(pack.commits));
  });
  for (const auto& [id, tip] : in_order_of_log(notary, std::move(unanchored)))
    findings.check("run " + id, [&] { pack.inclusions[id] = notary.prove(id, tip, trust); }, id);
  audit_log_during(store, pack.run, trust, findings);
  findings.check("the log", [&] { add_log(pack, notary, reach); });
  if (!findings.problems.empty())
    fail("ledger_damaged", "nothing was exported: {}", findings.problems.front()["message"].text());
  pack.blobs = store.blobs(pack.run);

  auto bytes = encode_pack(pack, key);
  if (bytes.size() > limits::kPackBytes)
    fail("too_large", "the pack would be larger than the limit of {} MiB",
         limits::kPackBytes / limits::kMiB);
  return bytes;
}

bool awaits_entry(Store& store, std::string_view root) {
  auto& notary = store.notary();
  if (!notary.has_receipts()) return false;
  return std::ranges::any_of(store.ledger_runs(root), [&](const std::string& id) {
    return notary.has_only_receipt(id, store.event_count(id));
  });
}

}  // namespace

std::string export_run(Workspace& workspace, const std::string& run,
                       const std::optional<Value>& checkpoint) {
  auto& store = workspace.existing_store();
  {
    const auto one_view = store.view_with_key();
    if (!awaits_entry(store, root_of(run))) return make_pack(workspace, run, checkpoint);
  }
  // A pack holds no receipts, and only writing alone keeps the run from getting another.
  Store::Transaction alone(store, sql::Access::Write);
  store.notary().enter_receipts();
  auto bytes = make_pack(workspace, run, checkpoint);
  alone.commit();
  return bytes;
}

}  // namespace flow
