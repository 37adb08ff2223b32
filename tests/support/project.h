#pragma once

#include "tests/support/sandbox.h"

namespace flow::test {

/// Declarations that any Project's source may use. Both write to the collection "notes".
inline constexpr std::string_view kNoteActions = R"(
  write action note(text: string) via store { collection: "notes" }
  unattended write action jot(text: untrusted string) via store { collection: "notes" }
)";

/// A sandbox with one program, main.flow, and short ways to say what a user does with it.
class Project : public Sandbox {
 public:
  explicit Project(std::string_view source);

  /// Starts the flow `main`.
  Value run(std::string_view input = "{}", const Names& more_environment = {}) const;
  [[nodiscard]] Process start_run(std::string_view input = "{}") const;
  /// `flowvm COMMAND RUN --json`
  Value on(std::string command, const Value& run) const;
  /// Approves the first thing that the run waits for.
  Value approve(const Value& run, const Names& more_environment = {}) const;
  /// Approves the last thing that the run waits for, until it ends: a new process each time.
  Value approve_to_the_end(Value run) const;
  /// Makes a token, and gives the environment of whoever holds it.
  Names token(std::string name, const Names& options = {}) const;
  /// Starts every command before it waits for any.
  [[nodiscard]] std::vector<Finished> at_once(const std::vector<Names>& commands) const;
  /// The only root run, as soon as this many runs are waiting.
  Value root_once_waiting(std::size_t count) const;

  /// The `text` of each record in "notes", oldest first.
  [[nodiscard]] Names notes() const;
  [[nodiscard]] Names statuses() const;
  [[nodiscard]] bool verifies() const;
};

/// One field of each object in a list.
Names column(const Value& objects, std::string_view field);
Names sorted(Names texts);
std::string first_wait(const Value& run);
std::string error_code(const Value& reply);

}  // namespace flow::test
