// What the global options mean.
#include "compiler/emit/compile.h"
#include "vm/executors/executors.h"
#include "vm/flowvm/commands.h"

namespace flow::flowvm {
namespace {

ProgramRef compile_file(const std::string& path) {
  auto checked = or_fail(check_file(path));
  return emit_or_fail(checked, Tests::Without, cli::error_style(), cli::print_aside);
}

void announce_pause(std::string_view run, Millis length) {
  constexpr Millis kNoticeable = 2'000;
  if (length >= kNoticeable)
    cli::print_aside(fmt::format("{} sleeps for {}\n", run, describe_duration(length)));
}

std::string shell_word(const std::string& text) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("/._-").contains(c);
  };
  if (std::ranges::all_of(text, plain)) return text;
  const auto pieces = split(text, "'");
  return "'" + join(Names(pieces.begin(), pieces.end()), R"('\'')") + "'";
}

}  // namespace

Workspace open_workspace(const Invocation& invocation) {
  auto config = load_config(invocation.optional("--config"));
  if (invocation.has("--store")) config.store = invocation["--store"];
  if (config.store.empty()) fail("usage", "--store needs a file's name");
  Workspace workspace(std::move(config), system_clock(), compile_file, make_outside);
  if (!invocation.json()) workspace.on_pause = announce_pause;
  return workspace;
}

std::optional<Document> document(const Invocation& invocation, const std::string& option) {
  return invocation.has(option) ? std::optional(Document::from_argument(invocation[option], option))
                                : std::nullopt;
}

std::string run_argument(const Invocation& invocation, Workspace& workspace,
                         const std::string& name) {
  if (invocation[name] != "last") return invocation[name];
  const auto newest = workspace.existing_store().runs({.only_roots = true, .limit = 1});
  if (newest.empty()) fail("not_found", "this store has no run yet");
  return newest.front().id;
}

std::string next_command(const Invocation& invocation, std::string_view arguments) {
  auto command = fmt::format("flowvm {}", arguments);
  for (const auto* option : {"--store", "--config"}) {
    if (invocation.has(option))
      command += fmt::format(" {} {}", option, shell_word(invocation[option]));
  }
  return command;
}

}  // namespace flow::flowvm
