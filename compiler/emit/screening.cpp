#include "compiler/emit/screening.h"

#include <filesystem>

#include "compiler/emit/compile.h"

namespace flow {
namespace {

/// The roots that have no diagnostic, and import none. An importer can be the cause of one.
Names unblemished_roots(const Checked& checked) {
  std::set<FileId> blemished;
  for (const auto& each : checked.diagnostics.sorted())
    blemished.insert(checked.sources.as_written(each.span).file);
  blemished = checked.with_importers(std::move(blemished));
  Names paths;
  for (const auto& [path, file] : checked.roots) {
    if (!blemished.contains(file)) paths.push_back(path);
  }
  return paths;
}

/// A pipe gives its text only once.
bool can_be_read_again(const std::string& path) {
  std::error_code reported_on_reading;
  return path != "-" && std::filesystem::is_regular_file(path, reported_on_reading);
}

}  // namespace

std::set<std::string> flawless_among(const Names& paths, ParseCache& trees) {
  Names undecided;
  std::ranges::copy_if(paths, std::back_inserter(undecided), can_be_read_again);
  std::set<std::string> flawless;
  // An error keeps its whole batch from being compiled, so the rest of that batch goes round again.
  for (int round = 0; round < 2 && undecided.size() > 1; ++round) {
    for (auto& batch :
         check_together(std::exchange(undecided, {}), read_source_file, {.trees = &trees})) {
      if (batch.may_differ_alone) continue;
      // Files that are fine apart can clash in one bundle, which the verifier then refuses.
      const auto program = attempt([&] { return emit_program(batch, Tests::With); });
      if (!program) continue;
      for (auto& path : unblemished_roots(batch)) {
        if (*program) {
          flawless.insert(std::move(path));
        } else {
          undecided.push_back(std::move(path));
        }
      }
    }
  }
  return flawless;
}

}  // namespace flow
