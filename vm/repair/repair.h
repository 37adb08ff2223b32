// A failed run's way to a proven patch. A repair's id is that of its run.
//
// Each of these gives `{ id, state, diagnosis, kinds, explanation, proposal, decision, proof }`,
// with null for what has not happened, and changes nothing when it is repeated.
#pragma once

#include "vm/governance/consultation.h"
#include "vm/repair/patch.h"

namespace flow {

Value diagnose_run(Workspace& workspace, const Credential& credential, const std::string& run,
                   const Adviser& adviser);
/// Diagnoses the run first, if nobody has.
Value propose_repair(Workspace& workspace, const Credential& credential, const std::string& id,
                     const PatchChoice& choice);

struct RepairDecision {
  std::string id;
  std::string fingerprint;  // Of the proposal that the person read.
  std::string reason;
};
Value apply_repair(Workspace& workspace, const Credential& credential,
                   const RepairDecision& decision);
Value reject_repair(Workspace& workspace, const Credential& credential,
                    const RepairDecision& decision);

/// Also gives `run`, the proof run as `flowvm run` would.
Value prove_repair(Workspace& workspace, const Credential& credential, const std::string& id);

Value show_repair(Workspace& workspace, const std::string& id);
/// `[{ id, state, class, flow, step, kind }]`, newest first.
Value list_repairs(Workspace& workspace, std::optional<std::int64_t> limit);

struct RepairedProgram {
  ProgramRef parent;
  ProgramRef successor;
};
/// Throws unless the repair has been applied.
RepairedProgram repaired_program(Workspace& workspace, const std::string& id);

}  // namespace flow
