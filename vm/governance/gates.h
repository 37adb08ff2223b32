// The checks that a candidate must pass, and what they have in common.
#pragma once

#include "vm/governance/citations.h"

namespace flow {

/// A busy or full store says nothing about a candidate, and must not fail it for good.
template <class Work>
auto attempt_on_evidence(Work&& work) {
  auto result = attempt(std::forward<Work>(work));
  if (!result && result.error().code.starts_with("store_")) throw Failure(result.error());
  return result;
}

/// What a gate looks at. The runs are read anew for each round of gates.
class Inspection {
 public:
  Inspection(Workspace& place, Value proposal);

  /// Each throws what kept the run from being read.
  [[nodiscard]] const CitedRun& source() const;
  [[nodiscard]] CitedRun distillation() const;
  [[nodiscard]] bool was_distilled() const { return !candidate["distilled_in"].is_null(); }

  Workspace& workspace;
  Value candidate;  // The body of its `proposed` act.

 private:
  Result<CitedRun> source_;
};

struct CandidateGate {
  std::string_view name;
  void (*require)(const Inspection&);  // Throws to say why it does not pass.
};

/// The two gates that every kind has: the source completed, and the runs involved verify.
void source_completed(const Inspection& inspection);
void ledgers_verify(const Inspection& inspection);
/// Throws `authority_claimed` if the candidate has any field but these and those that all have, or
/// came from a distiller with tools.
void require_no_authority(const Inspection& inspection, const Names& own_fields);
/// Throws `invalid_distiller` unless the flow can do nothing but compute, and ask agents that have
/// no tools.
void require_toolless(const Program& program, CallableId flow);

}  // namespace flow
