#include "vm/flowvm/commands.h"
#include "vm/operations/decisions.h"

namespace flow::flowvm {
namespace {

Exit approve(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const Decision decision{.id = invocation["ID"],
                          .approve = true,
                          .reason = invocation.text("--reason"),
                          .edits = document(invocation, "--edit"),
                          .answer = document(invocation, "--answer")};
  return conclude(invocation, workspace,
                  decide(workspace, Credential::from_environment(), decision));
}

}  // namespace

Command approve_command() {
  return {
      "approve",
      "Approve what a run waits for, or answer its question",
      {{"ID", Count::Required, "As `flowvm approvals` lists it"},
       {"--reason", Count::Optional, "Goes on the ledger", "TEXT"},
       {"--edit", Count::Optional,
        "Arguments to change, as JSON or YAML; this makes a new proposal", "TEXT|@FILE"},
       {"--answer", Count::Optional, "The answer to a question, as JSON or YAML", "TEXT|@FILE"}},
      approve};
}

}  // namespace flow::flowvm
