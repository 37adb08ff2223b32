#include "vm/flowvm/printing.h"
#include "vm/operations/listings.h"

namespace flow::flowvm {
namespace {

constexpr std::int64_t kRowsShown = 50;

Exit runs(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  RunFilter filter{.status = invocation.optional("--status").value_or(""),
                   .flow = invocation.optional("--flow").value_or(""),
                   .only_roots = invocation.has("--roots"),
                   .limit = invocation.count("--limit")};
  if (invocation.json()) {
    cli::print_json(list_runs(workspace, filter));
    return Exit::Ok;
  }
  if (!filter.limit) filter.limit = kRowsShown;
  const auto listed = list_runs(workspace, filter);
  std::vector<Names> rows{{"RUN", "FLOW", "STATUS", "RESULT", "STARTED (UTC)", "TOOK"}};
  for (const auto& run : listed.items()) {
    const auto result = run["quarantine"].is_null()
                            ? run["outcome"].text() + run["error_code"].text()
                            : "quarantined";
    const auto relation =
        run["relation"].is_null() ? "" : fmt::format(" ({})", run["relation"].text());
    rows.push_back(
        {run["run"].text(), printable(run["flow"].text()) + relation,
         coloured_status(run["status"].text()), printable(result), short_time(run["started"]),
         run["duration_ms"].is_null() ? "" : describe_duration(run["duration_ms"].integer())});
  }
  if (rows.size() > 1) cli::print_table(rows);
  if (rows.size() == 1) cli::print_line("No runs. Start one with `flowvm run FILE.flow`.");
  if (std::ssize(listed.items()) == filter.limit)
    cli::print_line("These are the newest; --limit shows more.");
  return Exit::Ok;
}

}  // namespace

Command runs_command() {
  return {"runs",
          "List runs, newest first",
          {{"--status", Count::Optional,
            "running, waiting, completed, blocked, failed or cancelled", "STATUS"},
           {"--flow", Count::Optional, "Only runs of this flow", "NAME"},
           {"--roots", Count::Flag, "Leave child runs out"},
           {"--limit", Count::Optional, "At most this many; a table shows 50 unless told", "N"}},
          runs};
}

}  // namespace flow::flowvm
