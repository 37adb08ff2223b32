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

}  // namespace flow
