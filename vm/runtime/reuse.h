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
  /// Whether a write that nobody has taken stands at this call's step, with other arguments.
  /// `passes` are those of every loop around the call, from the root run down.
  bool stands_at(const Program& program, const RunState& state, const Call& call,
                 const LoopPath& passes) const;

 private:
  void note(const RecordedRun& run, const Event& event, bool own);

  std::multimap<Digest, Value> by_call_;
  std::multimap<Digest, std::string> keys_by_place_;
  std::map<std::string, LoopPath> passes_around_;  // Each child run.
  std::set<std::string> spent_;
  std::set<std::string> kept_;  // What a completed run stands on is not a rerun's to undo.
};

}  // namespace flow
