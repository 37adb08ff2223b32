#include "vm/flowvm/printing.h"

#include "vm/base/json.h"

namespace flow::flowvm {
namespace {

constexpr std::size_t kValueColumn = 13;

void print_field(std::string_view name, std::string_view text) {
  cli::print_line(fmt::format(
      "  {}{}", cli::output_style().dim(fmt::format("{:<{}}", name, kValueColumn - 2)), text));
}

std::string who_decides(const Value& wait) {
  const auto count = wait["count"].integer();
  auto text = count == 1 ? std::string("one person") : fmt::format("{} people", count);
  if (!wait["by"].items().empty()) text += " with the role " + quote_list(wait["by"].texts());
  if (!wait["approved_by"].items().empty())
    text += "; so far " + join(wait["approved_by"].texts(), ", ");
  return printable(text);
}

void print_approval(const Invocation& invocation, const Value& wait, bool commands) {
  const bool is_question = !wait["answer_type"].is_null();
  const auto& id = wait["id"].text();
  if (!wait["message"].is_null())
    print_field(is_question ? "question" : "message",
                cli::indented(wait["message"].text(), kValueColumn));
  if (is_question) print_field("answer", printable(wait["answer_type"].text()));
  if (!wait["action"].text().starts_with("std.human.")) {
    print_field("action", printable(wait["action"].text()));
    print_field("arguments", block(wait["arguments"], kValueColumn));
  }
  if (const auto& undo = wait["undo"]; !undo.is_null()) {
    print_field("undo",
                printable(undo["action"].text()) + " " +
                    (undo["arguments"].is_null() ? "" : block(undo["arguments"], kValueColumn)));
  }
  print_field("needs", who_decides(wait));
  if (!commands) return;
  print_field("approve",
              next_command(invocation, "approve " + id + (is_question ? " --answer VALUE" : "")));
  print_field("reject", next_command(invocation, "reject " + id));
}

}  // namespace

std::string coloured_status(const std::string& status) {
  const auto style = cli::output_style();
  if (status == "completed") return style.green(status);
  return status == "running" || status == "waiting" ? style.yellow(status)
                                                    : style.red(printable(status));
}

std::string short_time(const Value& time) {
  constexpr std::size_t kUpToSeconds = 19;
  auto text = time.text().substr(0, kUpToSeconds);
  std::ranges::replace(text, 'T', ' ');
  return text;
}

std::string block(const Value& value, std::size_t indent) {
  return cli::indented(to_pretty_json(value), indent);
}

void print_wait(const Invocation& invocation, const Value& wait, bool commands) {
  const auto style = cli::output_style();
  const auto& kind = wait["kind"].text();
  const auto step = wait["site"].is_null() ? "" : fmt::format(" at step `{}`", wait["site"].text());
  const auto what = !wait["answer_type"].is_null() ? "an answer"
                    : kind == "approval"           ? "approval"
                                                   : "a " + kind;
  cli::print_line(
      fmt::format("\n{} {}", style.yellow(printable(fmt::format("Waits for {}{}", what, step))),
                  style.dim(printable(fmt::format("({}, since {} UTC)", wait["at"].text(),
                                                  short_time(wait["since"]))))));
  if (kind == "approval") print_approval(invocation, wait, commands);
  if (!wait["due"].is_null())
    print_field(kind == "timer" ? "until" : "expires", short_time(wait["due"]) + " UTC");
  const auto root = std::string(root_of(wait["run"].text()));
  if (kind == "timer") print_field("then", next_command(invocation, "resume " + root));
  if (kind == "signal")
    print_field("send it",
                next_command(invocation, printable(fmt::format("signal {} {} --input VALUE", root,
                                                               wait["signal"].text()))));
}

void print_standing(const Invocation& invocation, const Value& run) {
  if (!run["outcome"].is_null() && run["outcome"] != kSuccess)
    print_field("outcome", printable(run["outcome"].text()));
  if (!run["output"].is_null()) print_field("output", block(run["output"], kValueColumn));
  if (const auto& error = run["error"]; !error.is_null()) {
    print_field("error",
                cli::indented(error["code"].text() + ": " + error["message"].text(), kValueColumn));
    if (!error["at"].is_null()) print_field("at", printable(error["at"].text()));
  }
  for (const auto& wait : run["waiting"].items()) print_wait(invocation, wait, true);
}

void print_run(const Invocation& invocation, const Value& run) {
  if (invocation.json()) return cli::print_json(run);
  cli::print_line(fmt::format("{}  {}  {}", coloured_status(run["status"].text()),
                              printable(run["flow"].text()), run["run"].text()));
  print_standing(invocation, run);
}

}  // namespace flow::flowvm
