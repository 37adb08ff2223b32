#include "vm/operations/rerun.h"

#include "vm/flowvm/commands.h"

namespace flow::flowvm {
namespace {

Exit run_again(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const RerunRequest request{.run = run_argument(invocation, workspace),
                             .input = document(invocation, "--input"),
                             .key = invocation.optional("--key"),
                             .repeat_writes = invocation.has("--repeat-writes")};
  return conclude(invocation, workspace, rerun(workspace, Credential::from_environment(), request));
}

}  // namespace

Command rerun_command() {
  return {"rerun",
          "Start a new run linked to one that has ended, reusing its finished writes",
          {{"RUN", Count::Required, "The run's id, or `last`"},
           {"--input", Count::Optional, "In place of its own input", "TEXT|@FILE"},
           {"--key", Count::Optional, "Starting again with this key gives the same run", "KEY"},
           {"--repeat-writes", Count::Flag, "Do its writes again, with new approvals"}},
          run_again};
}

}  // namespace flow::flowvm
