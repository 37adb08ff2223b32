#include <set>

#include "compiler/emit/screening.h"
#include "compiler/flowc/commands.h"
#include "compiler/reports/ci_formats.h"
#include "compiler/source/render.h"
#include "compiler/syntax/parse.h"

namespace flow::flowc {
namespace {

Exit check(const Invocation& invocation) {
  const auto format = output_format(invocation);
  const auto files = source_files(invocation.all("FILE"));
  List all;
  std::set<std::string> seen;  // A file that two others import is reported once.
  std::size_t errors = 0;
  ParseCache trees;
  const auto flawless = flawless_among(files, trees);
  for (const auto& file : files) {
    if (flawless.contains(file)) continue;
    auto checked = or_fail(check_file(file, read_source_file, {.trees = &trees}));
    emit_program(checked, Tests::With);
    for (const auto& diagnostic : checked.diagnostics.sorted()) {
      const auto text = render(diagnostic, checked.sources, cli::error_style());
      if (!seen.insert(text).second) continue;
      if (diagnostic.is_error()) ++errors;
      all.push_back(to_value(diagnostic, checked.sources));
      if (format == "text") cli::print_aside(text + "\n");
    }
  }
  if (format == "sarif") cli::print_json(reports::to_sarif(all, FLOW_VERSION));
  if (format == "github") cli::print(reports::to_github(all));
  if (format == "json") {
    cli::print_json(Value::record({{"ok", errors == 0}, {"diagnostics", std::move(all)}}));
  } else {
    const auto style = cli::error_style();
    const auto warnings = all.size() > errors ? ", " + counted(all.size() - errors, "warning") : "";
    cli::print_aside(
        fmt::format("{} in {}{}\n",
                    errors == 0 ? style.green("No errors") : style.red(counted(errors, "error")),
                    counted(files.size(), "file"), warnings));
  }
  return errors == 0 ? Exit::Ok : Exit::Failed;
}

}  // namespace

Command check_command() {
  return {"check",
          "Check types and proofs, and report every error",
          {{"FILE", Count::AtLeastOne, ".flow files, or folders of them"},
           {"--format", Count::Optional, "How to report; the first is the default",
            "text|json|sarif|github"}},
          check};
}

}  // namespace flow::flowc
