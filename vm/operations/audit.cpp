#include "vm/operations/audit.h"

#include "vm/runtime/indexing.h"

namespace flow {
namespace {

/// What a parent's ledger says of a child.
struct Claim {
  std::string flow;
  Value input;
  std::optional<Event> ending;
};

/// A run as its ledger alone has it.
struct Derived {
  RecordedRun run;
  std::vector<RecordRow> records;
  std::vector<std::pair<Millis, Usage>> usage;
  std::map<std::string, Claim> children;

  [[nodiscard]] std::vector<WaitRow> waits() const {
    std::vector<WaitRow> rows;
    for (const auto& [number, wait] : run.state.waits) {
      if (auto row = wait_row(run.state, number)) rows.push_back(std::move(*row));
    }
    return rows;
  }
};

Derived derive(History& history, const std::string& id) {
  Derived derived;
  std::map<CallId, std::string> callees;
  derived.run =
      history.replay_all(id, [&](const RecordedRun& run, const Event& event, std::uint64_t) {
        if (auto record = record_row(*run.code.program, run.state, event))
          derived.records.push_back(std::move(*record));
        if (const auto used = usage_of(event); used != Usage())
          derived.usage.emplace_back(event.time, used);
        if (event.kind == EventKind::CallStarted)
          callees[event.call] = event.facts["callee"].text();
        if (event.kind == EventKind::CallEnded) callees.erase(event.call);
        if (event.kind == EventKind::ChildEnded)
          derived.children[child_id(id, event.wait)].ending = event;
        if (event.kind == EventKind::Waiting && event.label == name_of(WaitKind::Child)) {
          derived.children[child_id(id, event.wait)] = {callees[event.call], event.data(), {}};
        }
      });
  return derived;
}

class Auditor {
 public:
  explicit Auditor(Store& store) : store_(store) {}

  /// `ids` are in order, so each parent comes before its children.
  void check_tree(std::span<const std::string> ids) {
    History history(store_, root_of(ids.front()));
    claims_.clear();
    for (const auto& id : ids) {
      const auto checked = attempt([&] { check_run(history, id); });
      if (!checked && checked.error().code != "ledger_damaged") throw Failure(checked.error());
      if (!checked)
        report(id, (checked.error().message.contains(id) ? "" : "run " + id + ": ") +
                       checked.error().message);
      if (!checked) unreadable_.insert(id);
      claims_.erase(id);
      ++runs_;
    }
    for (const auto& [id, claim] : claims_) {
      if (claim.ending && !claim.ending->facts.is_null())
        report(id, fmt::format("run {} is missing, although its parent records its ending", id));
    }
  }

  void report(const std::string& run, const std::string& message) {
    problems_.push_back(Value::record({{"run", run}, {"message", message}}));
  }

  [[nodiscard]] Value result() const {
    return Value::record({{"verified", problems_.empty()},
                          {"runs", runs_},
                          {"events", events_},
                          {"problems", problems_}});
  }

 private:
  void check_run(History& history, const std::string& id) {
    auto derived = derive(history, id);
    events_ += derived.run.tip.events;
    const auto& state = derived.run.state;
    for (auto& [child, claim] : derived.children)
      claims_[child] = {std::move(claim), state.facts["checksum"], state.requester};
    if (!parent_of(id).empty() && !unreadable_.contains(std::string(parent_of(id))))
      check_link(id, derived.run);

    auto row = store_.run(id).value_or(RunRow());
    row.quarantine.clear();
    if (row != run_row(state) || store_.waits_of(id) != derived.waits() ||
        store_.records_of(id) != derived.records) {
      report(id, fmt::format(
                     "the index disagrees with the ledger of run {}, which ends at event {} as {}: "
                     "either the index was changed, or later commits were removed",
                     id, derived.run.tip.events - 1, name_of(state.status())));
    }
  }

  void check_link(const std::string& id, const RecordedRun& run) {
    const auto found = claims_.find(id);
    const auto& state = run.state;
    if (found == claims_.end() || found->second.flow != state.facts["flow"].text() ||
        found->second.input != state.input || found->second.checksum != state.facts["checksum"] ||
        found->second.requester != state.requester) {
      return report(id, fmt::format("run {} is not the child that its parent started", id));
    }
    const auto& ending = found->second.ending;
    if (ending && (!state.ended || ending->facts["head"] != run.tip.head.hex() ||
                   ending->label != name_of(state.status()) ||
                   ending->data() != ending_report(*run.code.program, state))) {
      report(id, fmt::format("run {} does not end as its parent records", id));
    }
  }

  struct Expected : Claim {
    Value checksum;
    Value requester;
  };

  Store& store_;
  std::map<std::string, Expected> claims_;
  std::set<std::string> unreadable_;
  List problems_;
  std::size_t runs_ = 0;
  std::uint64_t events_ = 0;
};

/// Calls `visit` with the runs of each root in turn.
void for_each_tree(const Names& ids,
                   const std::function<void(std::span<const std::string>)>& visit) {
  for (auto first = ids.begin(); first != ids.end();) {
    const auto last = std::find_if(first, ids.end(),
                                   [&](const auto& id) { return root_of(id) != root_of(*first); });
    visit({first, last});
    first = last;
  }
}

}  // namespace

Value verify_runs(Workspace& workspace, const std::optional<std::string>& run) {
  auto& store = workspace.existing_store();
  Store::Transaction one_view(store, sql::Access::Read);
  if (run && store.event_count(*run) == 0 && !store.run(*run)) fail_unknown_run(*run);
  const auto root = run ? root_of(*run) : "";
  const auto ids = store.ledger_runs(root);
  Auditor auditor(store);
  for_each_tree(ids, [&](auto tree) { auditor.check_tree(tree); });
  for (const auto& id : store.indexed_runs(root)) {
    if (!std::ranges::binary_search(ids, id))
      auditor.report(id, fmt::format("run {} is in the index, but its ledger is missing", id));
  }
  return auditor.result();
}

Value reindex(Workspace& workspace) {
  auto& store = workspace.existing_store();
  Store::Transaction transaction(store, sql::Access::Write);
  store.reset_indexes();
  const auto ids = store.ledger_runs();
  std::vector<RecordRow> records;
  for_each_tree(ids, [&](auto tree) {
    History history(store, root_of(tree.front()));
    for (const auto& id : tree) {
      auto derived = derive(history, id);
      store.put_run(run_row(derived.run.state));
      for (const auto& [time, used] : derived.usage) store.add_usage(root_of(id), time, used);
      for (const auto& wait : derived.waits()) store.put_wait(wait);
      std::ranges::move(derived.records, std::back_inserter(records));
    }
  });
  std::ranges::stable_sort(records, {}, &RecordRow::time);
  for (const auto& record : records) store.add_record(record);
  transaction.commit();
  return Value::record({{"runs", ids.size()}});
}

}  // namespace flow
