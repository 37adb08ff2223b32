// A new run that is linked to one that has ended, and takes over its finished writes.
#pragma once

#include "vm/operations/admission.h"

namespace flow {

struct RerunRequest {
  std::string run;
  std::optional<Document> input;  // In place of the run's own.
  std::optional<std::string> key;
  bool repeat_writes = false;
};
Value rerun(Workspace& workspace, const Credential& credential, const RerunRequest& request);

/// The same in two steps, and on any program. The run must have ended by the second.
Start prepare_rerun(Workspace& workspace, const Credential& credential, RunTree& tree,
                    const RerunRequest& request, const ProgramRef& program);
Value admit_rerun(Workspace& workspace, const Start& start);

/// A `Start::key` that no user's key can take.
std::string reserved_key(std::string_view purpose, std::string_view subject);

}  // namespace flow
