// Turns what an agent did in one step into a skill. Qualifying, deciding, listing and showing are
// in candidates.h.
#pragma once

#include "vm/governance/candidates.h"

namespace flow {

/// A promoted one has its source text in `decision.module`.
const CandidateKind& skill_kind();

/// `step` is as for CitedRun::resolve. Of several passes, the last is taken.
Value distil_skill(Workspace& workspace, const Credential& credential, const std::string& run,
                   const std::string& step, const Adviser& adviser);
/// `{ id, skill, module }`, as it was promoted.
Value forged_module(Workspace& workspace, const std::string& id);

}  // namespace flow
