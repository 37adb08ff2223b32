#include "vm/runtime/reuse.h"

#include "vm/base/json.h"

namespace flow {
namespace {

Digest identify(const Value& flow, const Value& site, const Value& callee, const Value& arguments) {
  return sha256({to_json(List{flow, site, callee, arguments})});
}

Value as_value(const LoopPath& passes) { return List(passes.begin(), passes.end()); }

}  // namespace

ReusableWrites::ReusableWrites(Store& store, const std::string& origin,
                               const std::string& own_root) {
  Names family{origin};
  for (const auto& rerun : store.reruns_of(origin)) family.push_back(rerun.id);
  for (const auto& root : family) {
    History history(store, root);
    for (const auto& id : store.ledger_runs(root)) {
      const auto run =
          history.replay_all(id, [&](const RecordedRun& so_far, const Event& event, std::uint64_t) {
            note(so_far, event, root == own_root);
          });
      if (id == root && run.state.status() == Status::Completed)
        kept_.insert(run.state.writes.begin(), run.state.writes.end());
    }
    history.require_sealed();
  }
}

void ReusableWrites::note(const RecordedRun& run, const Event& event, bool own) {
  const auto passes = [&](const LoopPath& inner) {
    auto all = passes_around_[run.state.id()];
    all.insert(all.end(), inner.begin(), inner.end());
    return all;
  };
  // The state is already that after the whole turn, in which the call still waits for its child.
  if (const auto call = run.state.calls.find(event.call); event.kind == EventKind::Waiting &&
                                                          event.label == name_of(WaitKind::Child) &&
                                                          call != run.state.calls.end())
    passes_around_[child_id(run.state.id(), event.wait)] = passes(call->second.path);
  if (event.kind == EventKind::Undone) {
    for (const auto& key : event.facts.items()) spent_.insert(key.text());
  }
  if (event.kind != EventKind::Wrote || event.facts["site"].is_null()) return;
  if (own) spent_.insert(event.label);
  if (own || event.facts["reused"].is_true()) return;
  keys_by_place_.emplace(identify(run.state.facts["flow"], event.facts["site"],
                                  event.facts["callee"], as_value(passes(event.path))),
                         event.label);
  const auto data = event.data();
  const auto write = Value::record({{"key", event.label},
                                    {"arguments", data["arguments"]},
                                    {"outcome", data["outcome"]},
                                    {"result", data["result"]},
                                    {"confirmed", event.facts["confirmed"]}});
  // A rerun proposes what the first run proposed, before any approver edited it.
  for (const auto* arguments : {&data["arguments"], &data["proposed"]}) {
    if (arguments->is_null()) continue;
    by_call_.emplace(
        identify(run.state.facts["flow"], event.facts["site"], event.facts["callee"], *arguments),
        write);
  }
}

Value ReusableWrites::take(const Program& program, const RunState& state, const Call& call) {
  const auto& site = site_at(program[state.flow], call.pc);
  auto [next, end] = by_call_.equal_range(
      identify(state.facts["flow"], site.name, program[call.callee].name, call.arguments));
  while (next != end) {
    const auto write = by_call_.extract(next++).mapped();
    if (spent_.insert(write["key"].text()).second)
      return write.with({{"kept", kept_.contains(write["key"].text())}});
  }
  return {};
}

bool ReusableWrites::stands_at(const Program& program, const RunState& state, const Call& call,
                               const LoopPath& passes) const {
  const auto [first, end] = keys_by_place_.equal_range(
      identify(state.facts["flow"], site_at(program[state.flow], call.pc).name,
               program[call.callee].name, as_value(passes)));
  return std::any_of(first, end, [&](const auto& each) { return !spent_.contains(each.second); });
}

}  // namespace flow
