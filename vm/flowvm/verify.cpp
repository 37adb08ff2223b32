#include "vm/flowvm/commands.h"
#include "vm/operations/audit.h"

namespace flow::flowvm {
namespace {

Exit verify_bundle(const Invocation& invocation, const std::string& path) {
  const auto program = attempt([&] { return load_target(nullptr, path); });
  if (!program && program.error().code != "invalid_bundle") throw Failure(program.error());
  if (invocation.json()) {
    cli::print_json(Value::record(
        {{"verified", program.has_value()},
         {"fingerprint", program ? Value((*program)->fingerprint().hex()) : Value()},
         {"problems",
          program ? List() : List{Value::record({{"message", program.error().message}})}}}));
  } else if (program) {
    cli::print_line(fmt::format("{} bundle {}", cli::output_style().green("verified"),
                                (*program)->fingerprint().hex()));
  } else {
    cli::print_error(program.error(), false);
  }
  return program ? Exit::Ok : Exit::Failed;
}

void print_report(const Value& report) {
  const auto style = cli::output_style();
  const auto size = [&](const char* name) {
    return static_cast<std::size_t>(report[name].integer());
  };
  const auto scope =
      fmt::format("{}, {}", counted(size("runs"), "run"), counted(size("events"), "event"));
  if (!report["verified"].is_true()) {
    cli::print_line(fmt::format("{} {} in {}", style.red("not verified:"),
                                counted(report["problems"].items().size(), "problem"), scope));
    for (const auto& problem : report["problems"].items())
      cli::print_line("  " + printable(problem["message"].text()));
    return;
  }
  cli::print_line(fmt::format("{} {}", style.green("verified"), scope));
  cli::print_line(
      "  Every hash holds, and the pinned bytecode, given the recorded inputs, produces exactly "
      "these events.");
  cli::print_line(
      "  Not shown: that nobody who can write to the store has replaced or removed a history as a "
      "whole.");
}

Exit verify(const Invocation& invocation) {
  const auto subject = invocation.optional("WHAT");
  if (subject && subject->ends_with(".flowb")) return verify_bundle(invocation, *subject);
  auto workspace = open_workspace(invocation);
  const auto report =
      verify_runs(workspace, subject ? std::optional(run_argument(invocation, workspace, "WHAT"))
                                     : std::nullopt);
  if (invocation.json()) cli::print_json(report);
  if (!invocation.json()) print_report(report);
  return report["verified"].is_true() ? Exit::Ok : Exit::Failed;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Check a ledger's hashes, and execute its runs again",
          {{"WHAT", Count::Optional,
            "A run with its children, or a bundle; leave it out for the whole store"}},
          verify};
}

}  // namespace flow::flowvm
