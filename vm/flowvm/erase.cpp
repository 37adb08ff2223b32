#include "vm/flowvm/commands.h"
#include "vm/operations/upkeep.h"

namespace flow::flowvm {
namespace {

Exit erase(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const auto result = erase_runs(workspace, Credential::from_environment(), invocation.all("RUN"),
                                 invocation.text("--reason").value_or(""));
  return report(invocation, result, [&] {
    cli::print_line(fmt::format(
        "Erased the payloads and records of {}. Backups and packs made before now still hold them.",
        join(result["erased"].texts(), ", ")));
    if (!result["reruns"].items().empty())
      cli::print_line("Linked by rerun, with copies of their own: " +
                      join(result["reruns"].texts(), ", "));
  });
}

}  // namespace

Command erase_command() {
  return {"erase",
          "Remove for good what runs were given and produced; their chains stay",
          {{"RUN", Count::AtLeastOne, "The ids of runs that have ended"},
           {"--reason", Count::Required, "Stays on the log, so name nobody in it", "TEXT"}},
          erase};
}

}  // namespace flow::flowvm
