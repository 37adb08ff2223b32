// What a caller over the network may start and read.
#pragma once

#include "vm/server/route.h"

namespace flow::server {

/// Throws `not_an_entry_point` unless the flow has a trigger or nothing else uses it; for an agent,
/// unless it has an `mcp` trigger.
void require_open_to(const Value& identity, const Program& program, CallableId flow);
/// For an agent, throws the same unless the newest version of a name that this program is published
/// under has the flow as a tool that is switched on.
void require_tool_on(const Value& identity, Store& store,
                     const std::function<std::vector<Published>()>& published,
                     const Program& started, CallableId id);
/// A caller's keys never meet another's, so a key cannot be used to find someone else's run.
std::string scoped_key(const Value& identity, const std::string& key);

/// Whether a token of the caller's name started the run.
bool is_own_run(Store& store, const Value& identity, const std::string& run);
/// Throws `not_found` unless the run is the caller's own or they have this access, so that the
/// answer does not say that it exists.
void require_own_or(Access access, Workspace& workspace, const Call& call, const std::string& run);

}  // namespace flow::server
