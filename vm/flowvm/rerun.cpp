#include "vm/operations/rerun.h"

#include "vm/flowvm/printing.h"
#include "vm/flowvm/repair_printing.h"
#include "vm/operations/registry.h"
#include "vm/repair/successor.h"

namespace flow::flowvm {
namespace {

void refuse_any(const Invocation& invocation, const Names& options, std::string_view why) {
  for (const auto& option : options) {
    if (invocation.has(option)) fail("usage", "{} {}", option, why);
  }
}

void print_moves(const List& moves) {
  if (!moves.empty() && moves.front()["refused"].is_null())
    print_authority(moves.front()["authority"]);
  std::vector<Names> rows{{"RUN", "SUCCESSOR", "STATUS"}};
  for (const auto& move : moves) {
    const auto& refusal = move["refused"]["message"].text();
    rows.push_back({move["rerun_of"].text(), move["run"].text(),
                    !refusal.empty()        ? "refused: " + printable(refusal)
                    : move["run"].is_null() ? "would be moved"
                                            : coloured_status(move["status"].text())});
  }
  cli::print_table(rows);
}

Exit exit_of_all(const List& moves) {
  auto code = Exit::Ok;
  for (const auto& move : moves) {
    const auto& status = move["status"];
    if (status == "waiting" || status == "running") {
      code = Exit::Waiting;
    } else if (!move["refused"].is_null() || !(status.is_null() || status == "completed")) {
      return Exit::Failed;
    }
  }
  return code;
}

Exit run_on_other_code(const Invocation& invocation, Workspace& workspace) {
  refuse_any(invocation, {"--key", "--repeat-writes"}, "does not go with --on");
  const Move move{.run = run_argument(invocation, workspace),
                  .program = find_target(workspace, invocation["--on"]).program,
                  .reason = invocation.text("--reason").value_or(""),
                  .input = document(invocation, "--input"),
                  .left = invocation.all("--leave"),
                  .dry_run = invocation.has("--dry-run")};
  const auto credential = Credential::from_environment();
  if (invocation.has("--all")) {
    refuse_any(invocation, {"--input"}, "does not go with --all");
    const auto moves = move_runs_alike(workspace, credential, move);
    report(invocation, moves, [&] { print_moves(moves.items()); });
    return exit_of_all(moves.items());
  }
  const auto run = move_run(workspace, credential, move);
  if (move.dry_run) return report(invocation, run, [&] { print_moves({run}); });
  if (!invocation.json()) print_authority(run["authority"]);
  return conclude(invocation, workspace, run);
}

Exit run_again(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  if (invocation.has("--on")) return run_on_other_code(invocation, workspace);
  refuse_any(invocation, {"--reason", "--all", "--leave", "--dry-run"}, "goes with --on");
  const RerunRequest request{.run = run_argument(invocation, workspace),
                             .input = document(invocation, "--input"),
                             .key = invocation.optional("--key"),
                             .repeat_writes = invocation.has("--repeat-writes")};
  return conclude(invocation, workspace, rerun(workspace, Credential::from_environment(), request));
}

}  // namespace

Command rerun_command() {
  return {
      "rerun",
      "Start a new run linked to an earlier one, reusing its finished writes",
      {{"RUN", Count::Required, "The run's id, or `last`"},
       {"--input", Count::Optional, "In place of its own input", "TEXT|@FILE"},
       {"--key", Count::Optional, "Starting again with this key gives the same run", "KEY"},
       {"--repeat-writes", Count::Flag, "Do its writes again, with new approvals"},
       {"--on", Count::Optional, "Go on with other code, even if the run still waits", "TARGET"},
       {"--reason", Count::Optional, "Why; --on needs it for the record", "TEXT"},
       {"--all", Count::Flag, "With --on: every run that is stuck where this one is"},
       {"--leave", Count::Any, "With --on: a step whose writes need not carry over", "STEP"},
       {"--dry-run", Count::Flag, "With --on: check, and change nothing"}},
      run_again};
}

}  // namespace flow::flowvm
