// Why a run failed, as far as its ledger shows. Code chooses the class and the evidence.
#pragma once

#include "vm/governance/consultation.h"

namespace flow {

/// `{ class, fault, confidence, summary, began_in, flow, step, callee, code, at, evidence }`, for a
/// root run that failed or was blocked. It holds no payload, so it may outlive an erasure.
Value find_diagnosis(Workspace& workspace, const std::string& run);

/// An agent's wording of a diagnosis: `{ summary, confidence, citations, consultation }`.
Value explain_diagnosis(Workspace& workspace, const Credential& credential, const Adviser& adviser,
                        const std::string& run, const Value& diagnosis);

}  // namespace flow
