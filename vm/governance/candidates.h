// The way to influence that memories and skills share: a candidate cites a run, waits in
// quarantine, is qualified once by code, and is decided once by a person.
#pragma once

#include "vm/governance/citations.h"
#include "vm/governance/consultation.h"
#include "vm/store/journal.h"

namespace flow {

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

struct CandidateKind {
  std::string_view topic;  // In the journal.
  std::string_view noun;
  std::string_view prefix;          // Of its ids.
  std::string_view promoted_state;  // What it is called once promoted.
  std::span<const CandidateGate> gates;
  /// Runs within the promotion's transaction: the first adds to its act, the second follows it.
  Fields (*product)(const std::string& id, const Value& candidate) = nullptr;
  void (*after_promotion)(Store& store, const std::string& id) = nullptr;
};

/// Trimmed. Throws `invalid_input` unless it is UTF-8, not blank, and no longer than this.
std::string checked_prose(std::string_view what, std::string_view text, std::size_t characters);
/// Sorted, and each once.
List distinct_citations(List numbers);
/// Covers every field but `fingerprint`.
std::string candidate_fingerprint(const Value& candidate);

// Each of these gives the candidate's fields with `{ id, state, proposal, qualification, decision,
// retirement }`. The last four have `by` and `time`, or are null.

/// `candidate` has `run`, `events` and `snapshot`. Refuses one that would fail a gate even now.
Value propose_candidate(Workspace& workspace, const Credential& credential,
                        const CandidateKind& kind, const Value& candidate);
Value qualify_candidate(Workspace& workspace, const Credential& credential,
                        const CandidateKind& kind, const std::string& id);

struct Ruling {
  std::string id;
  std::string fingerprint;
  std::string reason;
};
/// The gates must have passed, and must pass again.
Value promote_candidate(Workspace& workspace, const Credential& credential,
                        const CandidateKind& kind, const Ruling& ruling);
Value reject_candidate(Workspace& workspace, const Credential& credential,
                       const CandidateKind& kind, const Ruling& ruling);

Value describe_candidate(Store& store, const CandidateKind& kind, const std::string& id);
/// With the events that it cites under `cited`, or else `source_problem`.
Value show_candidate(Workspace& workspace, const CandidateKind& kind, const std::string& id);
/// Newest first.
Value list_candidates(Workspace& workspace, const CandidateKind& kind,
                      const std::optional<std::string>& state);

}  // namespace flow
