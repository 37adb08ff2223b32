// The way out for runs that are pinned to a bug: a person moves them on to fixed code.
#pragma once

#include "vm/intake/document.h"
#include "vm/operations/identity.h"

namespace flow {

struct Move {
  std::string run;
  ProgramRef program;
  std::string reason;
  std::optional<Document> input;  // In place of the run's own.
  Names left;                     // Steps whose finished writes need not carry over.
  bool dry_run = false;
};

/// Ends the run without its undos if it still waits, and starts its successor; there is one for
/// each run and program. Gives that run, or for a dry run nothing of it, with `rerun_of` and
/// `authority`.
Value move_run(Workspace& workspace, const Credential& credential, Move move);

/// The same for every run of that flow and fingerprint that stands where this one does, oldest
/// first. One that is refused has `{ rerun_of, refused }`, and does not stop the others.
Value move_runs_alike(Workspace& workspace, const Credential& credential, const Move& move);

/// `[{ run, by, time, reason, from, to, authority, left }]`, newest run first.
Value list_moves(Workspace& workspace, std::optional<std::int64_t> limit);

}  // namespace flow
