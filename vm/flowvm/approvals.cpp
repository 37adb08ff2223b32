#include "vm/operations/approvals.h"

#include "vm/flowvm/listing.h"
#include "vm/flowvm/printing.h"

namespace flow::flowvm {
namespace {

Exit approvals(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const auto [open, damaged, has_more] = list_approvals(workspace, limit_of(invocation));
  for (const auto& why : damaged)
    cli::print_aside(
        fmt::format("{} {}\n", cli::error_style().yellow("left out:"), printable(why)));
  if (invocation.json()) {
    cli::print_json(open);
    return Exit::Ok;
  }
  cli::print_line(open.empty() ? "Nothing waits for a person."
                               : fmt::format("{}{} to make", has_more ? "More than " : "",
                                             counted(open.size(), "decision")));
  for (const auto& wait : open) print_wait(invocation, wait, true);
  if (has_more) cli::print_line("\nThese are the oldest; --limit shows more.");
  return Exit::Ok;
}

}  // namespace

Command approvals_command() {
  return {"approvals",
          "List what waits for a person",
          {{"--limit", Count::Optional, kLimitHelp, "N"}},
          approvals};
}

}  // namespace flow::flowvm
