// What runs may recall. Qualifying, deciding, listing and showing are in candidates.h.
#pragma once

#include "vm/governance/candidates.h"

namespace flow {

const CandidateKind& memory_kind();

struct MemoryDraft {
  std::string title;
  std::string content;
  std::string rationale{};
  Names tags{};
};

/// A citation is as for CitedRun::resolve.
Value propose_memory(Workspace& workspace, const Credential& credential, const std::string& run,
                     const MemoryDraft& draft, const Names& citations);
Value distil_memory(Workspace& workspace, const Credential& credential, const std::string& run,
                    const Adviser& adviser);
Value retire_memory(Workspace& workspace, const Credential& credential, const std::string& id,
                    const std::string& reason);

}  // namespace flow
