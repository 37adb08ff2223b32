#include "vm/operations/brakes.h"

#include "vm/core/faults.h"
#include "vm/operations/admission.h"
#include "vm/operations/prose.h"
#include "vm/operations/registry.h"
#include "vm/runtime/brake.h"

namespace flow {
namespace {

Definition stored_definition(Store& store, const std::string& checksum, const std::string& flow) {
  auto program = store.program(checksum);
  const auto id = any_flow(*program, flow);
  return {std::move(program), id};
}

Value describe(const DeadEnd& dead_end, const Definition& definition) {
  List evidence;
  for (const auto& each : dead_end.evidence) {
    evidence.push_back(Value::record(
        {{"run", each.run}, {"event", each.event}, {"time", format_time(each.time)}}));
  }
  const auto& first = dead_end.evidence.front();
  const auto& program = *definition.program;
  return Value::record(
      {{"state", dead_end.state()},
       {"class", first.fault_class},
       {"site", first.site},
       {"action", first.callee},
       {"at", program.location(program.find(first.callee).value_or(definition.flow), std::nullopt)},
       {"evidence", std::move(evidence)}});
}

std::string_view summary_of(const BrakeState& state) {
  if (state.is_stopped()) return "stopped";
  if (state.dead_ends.empty()) return "clear";
  return std::ranges::max(state.dead_ends, {},
                          [](const DeadEnd& each) { return each.evidence.size(); })
      .state();
}

Value describe(const std::optional<Act>& act, std::string_view verb) {
  if (!act || act->verb != verb) return {};
  return Value::record(
      {{"by", act->actor}, {"time", format_time(act->time)}, {"reason", act->body["reason"]}});
}

Value act_on(Workspace& workspace, const Credential& credential, const Definition& definition,
             std::string_view verb, const std::string& given_reason) {
  const auto reason = checked_reason(given_reason);
  const auto& [program, flow] = definition;
  const auto& name = (*program)[flow].name;
  auto& store = workspace.existing_store();
  Store::Transaction transaction(store, sql::Access::Write);
  const auto by = identify_governor(store, credential);
  const auto state = brake_state(store, workspace.config, *program, flow);
  if (verb == "stopped" && state.is_stopped())
    fail("conflict", "this version of `{}` is stopped already", name);
  if (verb == "released" && !state.is_stopped() && state.dead_ends.empty())
    fail("conflict", "nothing counts against this version of `{}`, so there is nothing to release",
         name);
  store.add_program(program);
  Journal(store).append(
      {.topic = std::string(kBrakeTopic),
       .subject = program->behaviour(flow).hex(),
       .verb = std::string(verb),
       .time = workspace.clock.now(),
       .actor = by,
       .body = Value::record(
           {{"flow", name}, {"checksum", program->checksum().hex()}, {"reason", reason}})});
  transaction.commit();
  return describe_brake(workspace, definition);
}

}  // namespace

Definition find_definition(Workspace& workspace, const std::string& target,
                           const std::optional<std::string>& flow) {
  if (workspace.has_store() && workspace.store().run(target)) {
    const auto facts = read_start(workspace.store().commits(target).at(0));
    return stored_definition(workspace.store(), facts["checksum"].text(),
                             flow.value_or(facts["flow"].text()));
  }
  const auto found = find_target(workspace, target);
  const auto& name = flow ? flow : found.flow;
  return {found.program, name ? any_flow(*found.program, *name) : only_flow(*found.program)};
}

Value describe_brake(Workspace& workspace, const Definition& definition) {
  const auto& [program, flow] = definition;
  const auto state = workspace.has_store()
                         ? brake_state(workspace.store(), workspace.config, *program, flow)
                         : BrakeState();
  List dead_ends;
  for (const auto& each : state.dead_ends) dead_ends.push_back(describe(each, definition));
  return Value::record({{"flow", (*program)[flow].name},
                        {"at", program->location(flow, std::nullopt)},
                        {"behaviour", program->behaviour(flow).hex()},
                        {"engaged", state.is_engaged()},
                        {"state", summary_of(state)},
                        {"stopped", describe(state.last_act, "stopped")},
                        {"released", describe(state.last_act, "released")},
                        {"dead_ends", std::move(dead_ends)}});
}

Value list_brakes(Workspace& workspace) {
  List all;
  if (!workspace.has_store()) return all;
  auto& store = workspace.store();
  const Store::Transaction one_view(store, sql::Access::Read);
  std::set<std::string> seen;
  const auto add = [&](const std::string& behaviour, const std::string& checksum,
                       const std::string& flow) {
    if (seen.insert(behaviour).second)
      all.push_back(describe_brake(workspace, stored_definition(store, checksum, flow)));
  };
  for (const auto& fault : Faults(store).distinct())
    add(fault.behaviour, fault.checksum, fault.flow);
  Journal journal(store);
  for (const auto& behaviour : journal.subjects(kBrakeTopic)) {
    const auto body = journal.newest(kBrakeTopic, behaviour).value_or(Act()).body;
    add(behaviour, body["checksum"].text(), body["flow"].text());
  }
  std::ranges::stable_partition(all, [](const Value& each) { return each["engaged"].is_true(); });
  return all;
}

Value brake_classes() {
  List counts;
  for (const auto& each : fault_classes())
    counts.push_back(
        Value::record({{"class", each.name}, {"code", each.code}, {"meaning", each.meaning}}));
  const auto never = faults_that_never_count();
  return Value::record(
      {{"counts", std::move(counts)}, {"never_counts", List(never.begin(), never.end())}});
}

Value stop_definition(Workspace& workspace, const Credential& credential,
                      const Definition& definition, const std::string& reason) {
  return act_on(workspace, credential, definition, "stopped", reason);
}

Value release_brake(Workspace& workspace, const Credential& credential,
                    const Definition& definition, const std::string& reason) {
  return act_on(workspace, credential, definition, "released", reason);
}

}  // namespace flow
