#include "vm/server/callers.h"

#include "vm/operations/rerun.h"
#include "vm/operations/triggers.h"

namespace flow::server {

void require_open_to(const Value& identity, const Program& program, CallableId flow) {
  if (std::ranges::count(program.entry_points(), flow) == 0)
    fail("not_an_entry_point",
         "`{}` is used by another flow and has no trigger, so only that flow can start it",
         program[flow].name);
  const auto is_its_tool = [&](const Trigger& each) {
    return each.flow == flow && each.via == "mcp";
  };
  if (identity["agent"].is_true() && std::ranges::none_of(program.bundle().triggers, is_its_tool))
    fail("not_an_entry_point",
         "an agent's token starts only flows that have an `mcp` trigger, and `{}` has none",
         program[flow].name);
}

void require_tool_on(const Value& identity, Store& store,
                     const std::function<std::vector<Published>()>& published,
                     const Program& started, CallableId id) {
  if (!identity["agent"].is_true()) return;
  const auto& flow = started[id].name;
  const auto checksum = started.checksum().hex();
  const auto has_tool_on = [&](const Published& newest) {
    return std::ranges::any_of(newest.program->bundle().triggers, [&](const Trigger& each) {
      return each.via == "mcp" && (*newest.program)[each.flow].name == flow &&
             is_switched_on(store, newest.version.name, each.name);
    });
  };
  for (const auto& newest : published()) {
    const auto is_its_version = [&](const VersionRow& each) {
      return each.name == newest.version.name && each.checksum == checksum;
    };
    // Few publications have a tool for a flow of this name, so the versions are seldom read.
    if (has_tool_on(newest) &&
        (is_its_version(newest.version) || std::ranges::any_of(store.versions(), is_its_version)))
      return;
  }
  fail("not_an_entry_point",
       "the tool that lets an agent start `{}` is switched off, or is no longer published", flow);
}

std::string scoped_key(const Value& identity, const std::string& key) {
  return reserved_key("caller " + identity["name"].text(), digest_of_key(key));
}

bool is_own_run(Store& store, const Value& identity, const std::string& run) {
  const auto starter = store.run(run).value_or(RunRow()).token;
  if (starter.empty() || identity["token"] == starter) return !starter.empty();
  return std::ranges::any_of(store.tokens(), [&](const TokenRow& each) {
    return each.id == starter && identity["name"] == each.name;
  });
}

void require_own_or(Access access, Workspace& workspace, const Call& call, const std::string& run) {
  auto& store = workspace.store();
  if (call.may(access) ? !store.run(run) : !is_own_run(store, call.identity, run)) {
    if (call.may(Access::Viewer) && store.run(run))
      fail("not_allowed", "only whoever started run {}, or an operator, may do this", run);
    fail_unknown_run(run);
  }
}

}  // namespace flow::server
