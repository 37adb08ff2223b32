#pragma once

#include <map>

#include "vm/runtime/history.h"

namespace flow {

/// The finished writes that a rerun may take over instead of repeating them: those of the first
/// run and of all its reruns so far, less what was undone and what this rerun has taken already.
class ReusableWrites {
 public:
  ReusableWrites(Store& store, const std::string& origin, const std::string& own_root);

  /// `{ key, arguments, outcome, result, confirmed, kept }` for a write of this call, or null. Each
  /// is given once.
  Value take(const Program& program, const RunState& state, const Call& call);

 private:
  void note(const RecordedRun& run, const Event& event, bool own);

  std::multimap<Digest, Value> by_call_;
  std::set<std::string> spent_;
  std::set<std::string> kept_;  // What a completed run stands on is not a rerun's to undo.
};

}  // namespace flow
