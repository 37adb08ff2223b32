#pragma once

#include <deque>

#include "compiler/check/check.h"

namespace flow {

/// What a few passes over many files have settled, tests included. Checking each alone would check
/// a shared file again for every importer. A file that is neither sound nor faulty needs that.
struct Screened {
  std::deque<Checked> batches;  // Their diagnostics are those of the settled files; some repeat.
  std::map<std::string, Checked*> sound;  // The files that compile, each with its batch.
  std::set<std::string> faulty;           // Those that have an error or import one.

  [[nodiscard]] bool settles(const std::string& path) const {
    return sound.contains(path) || faulty.contains(path);
  }
};

Screened screen(const Names& paths, ParseCache& trees);

}  // namespace flow
