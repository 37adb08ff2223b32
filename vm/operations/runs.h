// Starting runs and moving them on. Each drives the run until it ends or must wait, and gives the
// run object of describe_run.
#pragma once

#include "vm/intake/document.h"
#include "vm/operations/identity.h"

namespace flow {

/// The flow that is meant when none is named.
CallableId only_flow(const Program& program);

struct StartRequest {
  ProgramRef program;
  std::optional<std::string> flow;
  std::optional<Document> input;
  std::optional<std::string> key;
};
Value start_run(Workspace& workspace, const Credential& credential, const StartRequest& request);

struct RerunRequest {
  std::string run;
  std::optional<Document> input;  // In place of the run's own.
  std::optional<std::string> key;
  bool repeat_writes = false;
};
Value rerun(Workspace& workspace, const Credential& credential, const RerunRequest& request);

Value resume_run(Workspace& workspace, const std::string& run);
/// Every unfinished run, without waiting for timers. One that is damaged does not stop the rest.
Value resume_all(Workspace& workspace);

/// Leaves a run that has ended as it is.
Value cancel_run(Workspace& workspace, const Credential& credential, const std::string& run,
                 const std::optional<std::string>& reason);

}  // namespace flow
