#include "vm/flowvm/printing.h"
#include "vm/operations/decisions.h"

namespace flow::flowvm {
namespace {

Exit approvals(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const auto [open, damaged] = list_approvals(workspace);
  for (const auto& why : damaged)
    cli::print_aside(
        fmt::format("{} {}\n", cli::error_style().yellow("left out:"), printable(why)));
  if (invocation.json()) {
    cli::print_json(open);
    return Exit::Ok;
  }
  cli::print_line(open.empty() ? "Nothing waits for a person."
                               : counted(open.size(), "decision") + " to make");
  for (const auto& wait : open) print_wait(invocation, wait, true);
  return Exit::Ok;
}

}  // namespace

Command approvals_command() { return {"approvals", "List what waits for a person", {}, approvals}; }

}  // namespace flow::flowvm
