#include "vm/operations/tree_audit.h"

#include "vm/ledger/likeness.h"
#include "vm/runtime/indexing.h"
#include "vm/store/whole_store.h"

namespace flow {
namespace {

ChildClaim claim_from(const RecordedRun& parent, const Event& waiting) {
  const auto& state = parent.state;
  Fields facts{{"checksum", state.facts["checksum"]}};
  if (!state.facts["trial"].is_null()) facts.push_back({"trial", state.facts["trial"]});
  if (const auto call = state.calls.find(waiting.call); call != state.calls.end()) {
    facts.insert(facts.end(), {{"flow", (*parent.code.program)[call->second.callee].name},
                               {"scope", call->second.key}});
  }
  return {Value::record(std::move(facts)), waiting.data(), state.requester, {}};
}

/// Gives whether the parent records the child's ending.
bool require_link(const ChildClaim* claim, const RecordedRun& child, Likeness& likeness) {
  const auto& state = child.state;
  if (claim == nullptr || state.facts.with(claim->facts.fields()) != state.facts ||
      !likeness.same(claim->input, state.input) || claim->requester != state.requester) {
    fail("ledger_damaged", "run {} is not the child that its parent started", state.id());
  }
  const auto& ending = claim->ending;
  if (!ending) return false;
  if (!state.ended || ending->facts["head"] != child.tip.head.hex() ||
      ending->label != name_of(state.status()) ||
      (!state.erased &&
       !likeness.same(ending->data(), ending_report(*child.code.program, state)))) {
    fail("ledger_damaged", "run {} does not end as its parent records", state.id());
  }
  return true;
}

}  // namespace

std::vector<WaitRow> Derived::waits() const {
  std::vector<WaitRow> rows;
  for (const auto& [number, wait] : run.state.waits) {
    if (auto row = wait_row(run.state, number)) rows.push_back(std::move(*row));
  }
  return rows;
}

Derived derive(History& history, const std::string& id, const History::Observer& observe) {
  Derived derived;
  derived.run =
      history.replay_all(id, [&](const RecordedRun& run, const Event& event, std::uint64_t number) {
        if (auto record = record_row(*run.code.program, run.state, event))
          derived.records.push_back(std::move(*record));
        if (const auto used = usage_of(event); used != Usage())
          derived.usage.emplace_back(event.time, used);
        if (event.kind == EventKind::ChildEnded)
          derived.children[child_id(id, event.wait)].ending = event;
        if (event.kind == EventKind::Waiting && event.label == name_of(WaitKind::Child)) {
          derived.children[child_id(id, event.wait)] = claim_from(run, event);
        }
        if (observe) observe(run, event, number);
      });
  return derived;
}

void audit_tree(Store& store, std::span<const std::string> ids, Findings& findings,
                const RunCheck& check, const History::Observer& observe) {
  History history(store, root_of(ids.front()));
  std::map<std::string, ChildClaim> claims;
  std::set<std::string, std::less<>> unreadable;
  Likeness likeness;
  for (const auto& id : ids) {
    const auto claim = claims.extract(id);
    const auto audit = [&] {
      unreadable.insert(id);
      auto derived = derive(history, id, observe);
      unreadable.erase(id);
      findings.events += derived.run.tip.events;
      findings.erased_runs += derived.run.state.erased ? 1 : 0;
      claims.merge(derived.children);
      const bool linked = id != history.root() && !unreadable.contains(parent_of(id));
      check(derived, linked && require_link(claim.empty() ? nullptr : &claim.mapped(), derived.run,
                                            likeness));
    };
    findings.check("run " + id, audit, id);
    ++findings.runs;
  }
  for (const auto& [id, claim] : claims) {
    if (claim.ending && !claim.ending->facts.is_null())
      findings.problem(fmt::format("run {} is missing, although its parent records its ending", id),
                       id);
  }
}

void for_each_tree(Store& store, std::string_view root,
                   const std::function<void(const Names&)>& visit) {
  Names tree;
  for_each_ledger_run(store, root, [&](const std::string& id) {
    if (!tree.empty() && root_of(id) != root_of(tree.front())) visit(std::exchange(tree, {}));
    tree.push_back(id);
  });
  if (!tree.empty()) visit(tree);
}

}  // namespace flow
