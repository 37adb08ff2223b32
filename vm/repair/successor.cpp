#include "vm/repair/successor.h"

#include "vm/authority/diff.h"
#include "vm/operations/prose.h"
#include "vm/operations/rerun.h"
#include "vm/repair/standing_writes.h"
#include "vm/runtime/brake.h"
#include "vm/runtime/budgets.h"
#include "vm/store/journal.h"

namespace flow {
namespace {

constexpr std::string_view kTopic = "successor";

std::string successor_key(const std::string& run, const Program& program) {
  return reserved_key(kTopic, run + program.fingerprint().hex());
}

/// What the run waits for, or failed with, and at which instructions. A run that has been moved
/// stands where it did before.
Names standing_of(Store& store, RunTree& tree) {
  if (const auto acts = Journal(store).about(kTopic, tree.root()); !acts.empty())
    return acts.front().body["stood"].texts();
  std::set<std::string> places;
  const auto add = [&](const RunState& state, std::uint32_t pc, std::string_view what) {
    places.insert(fmt::format("{} {} {}", state.facts["flow"].text(), pc, what));
  };
  const auto* state = &tree.run(tree.root()).state;
  while (state->ended && state->ending_child != WaitId{})
    state = &tree.run(child_id(state->id(), state->ending_child)).state;
  if (state->ending) add(*state, state->ending_pc.value_or(0), state->ending->code());
  for (const auto& [id, live] : tree.runs()) {
    for (const auto& [number, wait] : live.state.waits)
      add(live.state, wait.pc, name_of(wait.kind));
  }
  return {places.begin(), places.end()};
}

/// A successor knows only of writes that are on record as finished.
void require_settled(const LiveRun& live) {
  const auto& state = live.state;
  if (state.ending) fail("run_ending", "run {} is ending; resume it first", state.id());
  for (const auto& [id, call] : state.calls) {
    const auto wait = state.waits.find(call.wait);
    const bool is_out = wait != state.waits.end() && wait->second.sent &&
                        live.program()[call.callee].is_write_action();
    if (is_out || call.write.unclear || call.write.done) {
      fail("write_unsettled", "step `{}` of run {} may have written; resume or resolve it first",
           site_name(live.program()[state.flow], call.pc), state.id());
    }
  }
}

/// Cancels a run and its children in memory, and leaves their writes for the successor.
void hand_over(Store& store, RunTree& tree, const Value& by, const Move& move) {
  if (store.restored_at(tree.root()))
    fail("write_unsettled", "run {} is from a backup, and may have written since", tree.root());
  const auto cancellation = Value::record(
      {{"by", by}, {"reason", "moved to other code: " + move.reason}, {"keep_writes", true}});
  for (const auto& [id, live] : tree.runs()) require_settled(live);
  for (const auto& [id, live] : tree.runs()) {
    const auto calls = live.state.last_call;
    tree.deliver(id, {.kind = EventKind::Cancelled, .payload = cancellation});
    if (live.state.last_call != calls)
      fail("run_not_ended", "run {} cannot be ended without undoing its writes", id);
  }
  while (!tree.work()) {
  }
  FLOW_CHECK(tree.run(tree.root()).state.ended);
}

/// All that can refuse the successor comes before the run is ended. If the process stops after
/// this, the same request starts the successor.
void decide_move(Workspace& workspace, const Credential& credential, const Move& move,
                 const Start& start, const Value& authority) {
  auto& store = workspace.store();
  workspace.driver();
  Store::Transaction transaction(store, sql::Access::Write);
  const auto by = identify_governor(store, credential);
  if (store.run_with_key(start.key)) return;
  if (auto refusal = find_brake(store, workspace.config, *start.program, start.flow))
    throw Failure(std::move(*refusal));
  require_affordable(store, workspace.config, workspace.clock.now(), *start.program, start.flow);
  require_writes_carry_over(workspace, start, move.left);

  RunTree tree(store, workspace.clock, move.run);
  const auto& earlier = tree.run(move.run);
  const auto record = Value::record({{"from", earlier.state.facts["fingerprint"]},
                                     {"to", start.program->fingerprint().hex()},
                                     {"reason", move.reason},
                                     {"authority", authority},
                                     {"left", move.left},
                                     {"stood", standing_of(store, tree)}});
  if (!earlier.state.ended) hand_over(store, tree, start.by, move);
  if (move.dry_run) return;
  tree.commit();
  Journal(store).append(
      {std::string(kTopic), move.run, "moved", workspace.clock.now(), by, record});
  transaction.commit();
}

/// Whether a later run has taken its place, other than the successor that is asked for.
bool is_superseded(Store& store, const RunRow& run, const Program& program) {
  if (store.run_with_key(successor_key(run.id, program))) return false;
  return std::ranges::any_of(store.reruns_of(run.origin.empty() ? run.id : run.origin),
                             [&](const RunRow& rerun) {
                               const auto later = History(store, rerun.id).resume(rerun.id);
                               return later && later->state.facts["rerun_of"] == run.id;
                             });
}

/// Oldest first. By status, so that the completed ones are never read.
std::vector<RunRow> roots_not_completed(Store& store, const std::string& flow) {
  const Store::Transaction one_view(store, sql::Access::Read);
  std::vector<RunRow> runs;
  for (const auto status : kStatusNames) {
    if (status == name_of(Status::Completed)) continue;
    std::ranges::move(store.runs({.status = std::string(status), .flow = flow, .only_roots = true}),
                      std::back_inserter(runs));
  }
  std::ranges::sort(runs, {}, &RunRow::id);
  return runs;
}

}  // namespace

Value move_run(Workspace& workspace, const Credential& credential, Move move) {
  move.reason = checked_reason(move.reason);
  RunTree tree(workspace.existing_store(), workspace.clock, root_of(move.run));
  auto start = prepare_rerun(workspace, credential, tree, {.run = move.run, .input = move.input},
                             move.program);
  const auto authority = diff_authority(tree.run(move.run).program(), *move.program);
  if (authority["same"].is_true())
    fail("invalid_input", "run {} is on that program already; leave out --on", move.run);
  start.key = successor_key(move.run, *move.program);
  start.link = Value::record({{"relation", kTopic}, {"of", move.run}, {"left", move.left}});

  decide_move(workspace, credential, move, start, authority);
  const auto run = move.dry_run ? Value::record({}) : admit_rerun(workspace, start);
  return run.with({{"rerun_of", move.run}, {"authority", authority}});
}

Value move_runs_alike(Workspace& workspace, const Credential& credential, const Move& move) {
  // What is wrong with the request itself is said once.
  auto each = move;
  each.dry_run = true;
  move_run(workspace, credential, each);
  each.dry_run = move.dry_run;

  auto& store = workspace.store();
  const auto standing = [&](const std::string& run) {
    RunTree tree(store, workspace.clock, run);
    return standing_of(store, tree);
  };
  const auto example = store.run(move.run).value_or(RunRow());
  if (example.status == name_of(Status::Completed))
    fail("invalid_input", "run {} completed; name one that is stuck", move.run);
  const auto place = standing(move.run);
  const auto runs = roots_not_completed(store, example.flow);
  List results;
  for (const auto& run : runs) {
    if (run.fingerprint != example.fingerprint) continue;
    each.run = run.id;
    const auto moved = attempt([&] {
      const bool alike = standing(run.id) == place && !is_superseded(store, run, *move.program);
      return alike ? move_run(workspace, credential, each) : Value();
    });
    if (!moved)
      results.push_back(
          Value::record({{"rerun_of", run.id}, {"refused", to_value(moved.error())}}));
    if (moved && !moved->is_null()) results.push_back(*moved);
  }
  return results;
}

Value list_moves(Workspace& workspace, std::optional<std::int64_t> limit) {
  List moves;
  if (!workspace.has_store()) return moves;
  Journal journal(workspace.store());
  for (const auto& run : journal.subjects(kTopic, limit)) {
    for (const auto& act : journal.about(kTopic, run)) {
      Fields fields{{"run", run}, {"by", act.actor}, {"time", format_time(act.time)}};
      for (const auto* name : {"reason", "from", "to", "authority", "left"})
        fields.push_back({name, act.body[name]});
      moves.push_back(Value::record(std::move(fields)));
    }
  }
  return moves;
}

}  // namespace flow
