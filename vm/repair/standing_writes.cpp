#include "vm/repair/standing_writes.h"

#include "vm/operations/rehearsal.h"
#include "vm/operations/timeline.h"

namespace flow {
namespace {

struct Write {
  std::string flow;
  std::string site;
  std::string callee;
  Value arguments;
};

/// Those of the first run and its reruns that were not undone, by key.
std::map<std::string, Write> standing_writes(Store& store, const std::string& origin) {
  std::map<std::string, Write> writes;
  Names undone;
  const auto note = [&](const RecordedRun& run, const Event& event, std::uint64_t) {
    if (event.kind == EventKind::Undone)
      std::ranges::copy(event.facts.texts(), std::back_inserter(undone));
    if (event.kind != EventKind::Wrote || event.facts["site"].is_null()) return;
    writes[event.label] = {run.state.facts["flow"].text(), event.facts["site"].text(),
                           event.facts["callee"].text(), event.data()["arguments"]};
  };
  Names family{origin};
  for (const auto& rerun : store.reruns_of(origin)) family.push_back(rerun.id);
  for (const auto& root : family) {
    History history(store, root);
    for (const auto& id : store.ledger_runs(root)) history.replay_all(id, note);
    history.require_sealed();
  }
  for (const auto& key : undone) writes.erase(key);
  return writes;
}

/// Null unless the program has that step, and the step can still make that call.
const Site* site_of(const Program& program, const Write& write) {
  const auto flow = program.find(write.flow);
  const auto callee = program.find(write.callee);
  if (!flow || !callee) return nullptr;
  const auto& sites = program[*flow].sites;
  const auto site = std::ranges::find(sites, write.site, &Site::name);
  if (site == sites.end()) return nullptr;
  const bool calls_it =
      site->callee == *callee || std::ranges::count(program[site->callee].grants, *callee) > 0;
  return calls_it ? &*site : nullptr;
}

bool asks_nobody(const Program& program, const Site& site, const Write& write) {
  const auto& flow = program[program.find(write.flow).value_or(CallableId{})];
  const auto& callee = program[program.find(write.callee).value_or(CallableId{})];
  return !site.gate && (flow.effect == Effect::Write ? flow.unattended : callee.unattended);
}

/// The calls that the new program makes when it is given the old run's answers.
PlacedCalls rehearsed_calls(Workspace& workspace, const Start& start) {
  auto& store = workspace.store();
  const PlacedCalls recorded(show_run(store, start.rerun_of, true));
  return PlacedCalls(
      rehearse({.program = start.program, .flow = start.flow, .input = start.input, .by = start.by},
               store.run(start.rerun_of).value_or(RunRow()).started, recorded));
}

}  // namespace

void require_writes_carry_over(Workspace& workspace, const Start& start, const Names& left) {
  const auto& program = *start.program;
  std::optional<PlacedCalls> rehearsed;
  for (const auto& entry : standing_writes(workspace.store(), start.origin)) {
    const auto& write = entry.second;
    if (std::ranges::count(left, write.site) > 0) continue;
    const auto* site = site_of(program, write);
    if (site == nullptr) {
      fail("write_not_reused",
           "step `{0}` of `{1}` has written with `{2}`, and the new code has no such step to take "
           "that over; keep the three names, or leave the write behind with --leave {0}",
           write.site, write.flow, write.callee);
    }
    if (!asks_nobody(program, *site, write)) continue;
    if (!rehearsed) rehearsed = rehearsed_calls(workspace, start);
    const auto is_same_call = [&](const Placed& call) {
      return call.flow == write.flow && call.entry["site"] == write.site &&
             call.entry["action"] == write.callee && call.entry["arguments"] == write.arguments;
    };
    if (std::ranges::none_of(rehearsed->all, is_same_call)) {
      fail("write_not_reused",
           "step `{0}` of `{1}` has written, and the new code may write again with other arguments "
           "and ask nobody; give the step an `approve`, or allow that with --leave {0}",
           write.site, write.flow);
    }
  }
}

}  // namespace flow
