#include "compiler/emit/screening.h"

#include <filesystem>

#include "compiler/emit/compile.h"

namespace flow {
namespace {

/// A pipe gives its text only once.
bool can_be_read_again(const std::string& path) {
  std::error_code reported_on_reading;
  return path != "-" && std::filesystem::is_regular_file(path, reported_on_reading);
}

/// Gives the files that another's error kept from being compiled.
Names settle(Checked batch, Screened& screened) {
  // Files that are fine apart can clash in one bundle, which the verifier then refuses.
  if (batch.may_differ_alone || !attempt([&] { emit_program(batch, Tests::With); })) return {};
  std::set<FileId> wrong;
  // A limit is one program's, so only a check alone shows that a file is past it.
  bool holds_alone = true;
  for (const auto& each : batch.diagnostics.sorted()) {
    if (each.is_error()) wrong.insert(batch.sources.as_written(each.span).file);
    holds_alone &= each.code != diag::kTooLarge.code;
  }
  wrong = batch.with_importers(std::move(wrong));
  auto& checked = holds_alone ? screened.batches.emplace_back(std::move(batch)) : batch;
  Names held_up;
  for (const auto& [path, file] : checked.roots) {
    if (wrong.empty()) {
      screened.sound[path] = &checked;
    } else if (!wrong.contains(file)) {
      held_up.push_back(path);
    } else if (holds_alone) {
      screened.faulty.insert(path);
    }
  }
  return held_up;
}

}  // namespace

Screened screen(const Names& paths, ParseCache& trees) {
  // One for the checker's errors, one for the emitter's, and one for the files that have neither.
  constexpr int kRounds = 3;
  Names undecided;
  std::ranges::copy_if(paths, std::back_inserter(undecided), can_be_read_again);
  Screened screened;
  for (int round = 0; round < kRounds && undecided.size() > 1; ++round) {
    for (auto& batch :
         check_together(std::exchange(undecided, {}), read_source_file, {.trees = &trees}))
      std::ranges::move(settle(std::move(batch), screened), std::back_inserter(undecided));
  }
  return screened;
}

}  // namespace flow
