#include <filesystem>

#include "compiler/flowc/commands.h"
#include "vm/base/file.h"

namespace flow::flowc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProgram = R"(// Files an expense once a manager has approved it.

type Receipt = { status: "filed" | "declined", total: number }

write action file_expense(purpose: string, total: number) via store { collection: "expenses" }

flow claim(purpose: string(min: 1), amounts: [number(min: 0)](min: 1)) -> Receipt {
  let total = amounts.sum()
  // Take `approve` away, and `flowc check` refuses the write.
  step filed = file_expense(purpose: purpose, total: total)
    approve(by: "manager")
    on rejected { return { status: "declined", total } }
  return { status: "filed", total }
}

test "an approved claim is filed with its total" {
  decide filed approve
  step receipt = claim(purpose: "Train tickets", amounts: [19.9, 0.2])
  assert receipt == { status: "filed", total: 20.1 }
}

test "a rejected claim is declined" {
  decide filed reject
  step receipt = claim(purpose: "A yacht", amounts: [250_000])
  assert receipt.status == "declined"
}
)";

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFiles{{
    {"main.flow", kProgram},
    {"input.yaml", "purpose: Train tickets\namounts: [19.90, 24.50]\n"},
    {"flow.yaml",
     "# Connections, model providers and budgets go here too.\nstore: .flow/store.db\n"},
    {".gitignore", "# The store and its signing key.\n.flow/\n*.flowb\n"},
}};

/// A link counts even if it leads nowhere.
bool is_taken(const fs::path& path) {
  std::error_code reported_on_writing;
  return fs::exists(fs::symlink_status(path, reported_on_writing));
}

Exit init(const Invocation& invocation) {
  const fs::path folder = invocation.optional("FOLDER").value_or(".");
  if (const auto program = folder / kFiles.front().first; is_taken(program))
    fail("file_error", "{} exists already, so nothing was written", program.string());
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) fail("file_error", "cannot make {}: {}", folder.string(), problem.message());

  Names created;
  Names kept;
  for (const auto& [name, text] : kFiles) {
    const bool taken = is_taken(folder / name);
    if (!taken) or_fail(write_file(folder / name, text));
    (taken ? kept : created).emplace_back(name);
  }
  if (invocation.json()) {
    cli::print_json(Value::record({{"created", created}, {"kept", kept}}));
    return Exit::Ok;
  }
  cli::print_line(fmt::format("Created {}.", quote_list(created, "and")));
  if (!kept.empty()) cli::print_line(fmt::format("Kept your {}.", quote_list(kept, "and")));
  if (std::ranges::count(kept, ".gitignore") > 0)
    cli::print_line("Have git ignore .flow/, which will hold the store and its signing key.");
  cli::print_line(
      fmt::format("\nNext{}:\n  flowc test main.flow\n  flowvm run main.flow --input @input.yaml",
                  invocation.has("FOLDER") ? ", in " + printable(folder.string()) : ""));
  return Exit::Ok;
}

}  // namespace

Command init_command() {
  return {"init",
          "Start a small project that runs and has tests",
          {{"FOLDER", Count::Optional, "Where; the current folder by default"}},
          init};
}

}  // namespace flow::flowc
