#include "vm/flowvm/commands.h"
#include "vm/operations/audit.h"

namespace flow::flowvm {
namespace {

Exit rebuild(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const auto report = reindex(workspace);
  if (invocation.json()) cli::print_json(report);
  if (!invocation.json())
    cli::print_line("Indexed " +
                    counted(static_cast<std::size_t>(report["runs"].integer()), "run") + ".");
  return Exit::Ok;
}

}  // namespace

Command reindex_command() {
  return {"reindex", "Rebuild every index from the ledger and the sources", {}, rebuild};
}

}  // namespace flow::flowvm
