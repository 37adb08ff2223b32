#include "vm/flowvm/commands.h"
#include "vm/operations/decisions.h"

namespace flow::flowvm {
namespace {

Exit reject(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const Decision decision{
      .id = invocation["ID"], .approve = false, .reason = invocation.text("--reason")};
  return conclude(invocation, workspace,
                  decide(workspace, Credential::from_environment(), decision));
}

}  // namespace

Command reject_command() {
  return {"reject",
          "Reject what a run waits for",
          {{"ID", Count::Required, "As `flowvm approvals` lists it"},
           {"--reason", Count::Optional, "Goes on the ledger", "TEXT"}},
          reject};
}

}  // namespace flow::flowvm
