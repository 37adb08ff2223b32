// A run as evidence: its events, and how people and agents point at them.
#pragma once

#include "vm/operations/workspace.h"
#include "vm/runtime/history.h"

namespace flow {

/// A run that has been replayed from its first event.
class CitedRun {
 public:
  CitedRun(Store& store, const std::string& id);

  [[nodiscard]] const RunState& state() const { return run_.state; }
  [[nodiscard]] const std::string& id() const { return state().id(); }
  [[nodiscard]] const Program& program() const { return *run_.code.program; }
  /// `{ event, kind, step, call, purpose, action, label, facts, data }`, by number. `call` is the
  /// number of the event that began the call, or the outermost call, that it belongs to.
  [[nodiscard]] const List& events() const { return events_; }
  /// Throws `invalid_citation` for a number that is not one of this run's.
  [[nodiscard]] const Value& event(const Value& number) const;
  /// Without the events that only say that a request was sent or answered.
  [[nodiscard]] List telling_events() const;
  /// What the agent whose call began with this event was asked.
  [[nodiscard]] Value prompt(const Value& call) const;

  /// The numbers for "7", "RUN#7", or a step's name, which stands for its result in every pass.
  [[nodiscard]] List resolve(std::string_view citation) const;
  /// Salted like the run's payloads, so that it gives none of them away once they are erased.
  [[nodiscard]] std::string digest(const Value& evidence) const;

 private:
  [[nodiscard]] List results_of(std::string_view step) const;

  RecordedRun run_;
  List events_;
  std::map<std::int64_t, Value> prompts_;
  std::string salt_;
};

/// Throws `run_not_completed`.
void require_completed(const CitedRun& run);
/// Throws `run_erased`.
void require_payloads(const CitedRun& run);
/// Throws `ledger_damaged` unless `flowvm verify` would accept the run.
void require_verified(Workspace& workspace, const std::string& run);
/// A run that meets all three.
CitedRun citable_run(Workspace& workspace, const std::string& run);
/// Throws `invalid_citation` unless there are some, and each is the number of one of `events`.
void require_cited_among(const Value& citations, const List& events, std::string_view which);

/// A large value becomes `{ elided: bytes, preview }`.
Value abridged(const Value& value);
/// The newest events that fit into an agent's evidence, abridged, oldest first.
List newest_that_fit(const List& events);

/// The newest root run that is no consultation.
std::string newest_citable_run(Workspace& workspace);
/// `{ run, events }`
Value list_citable_events(Workspace& workspace, const std::string& run, bool all);

}  // namespace flow
