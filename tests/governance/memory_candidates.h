// What the tests of memories and of forged skills do with a candidate.
#pragma once

#include "tests/models/mock/mock_provider.h"
#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

/// A project with a mock provider, and one command group: "memory" or "forge".
class CandidateProject : public Project {
 public:
  CandidateProject(std::string group, std::string_view source, std::vector<Move> moves);

  /// `flowvm GROUP COMMAND ID --json`
  Value act(std::string command, const Value& candidate, const Names& options = {},
            const Names& more_environment = {}) const;
  /// The command that promotes or rejects it by its fingerprint.
  [[nodiscard]] Names ruling(const std::string& command, const Value& candidate) const;
  [[nodiscard]] Names states() const;
  /// Qualifies it, and gives the gates that it failed.
  Names failed_gates(const Value& candidate) const;

  /// A new candidate that differs from this one, signed with the store's key: what a faulty
  /// proposer could leave. Its fingerprint is made to fit, unless that is what changes.
  [[nodiscard]] Value altered(const Value& candidate, const Fields& changes) const;
  void erase(const Value& run) const;
  void damage(const Value& run) const;

  MockProvider model;

 private:
  std::string group_;
};

}  // namespace flow::test
