// Reads tables through `flowvm batch --dry-run`.
#pragma once

#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {

class DryRun : public Sandbox {
 public:
  /// For a flow with these parameters.
  explicit DryRun(std::string_view parameters);

  [[nodiscard]] Finished on_file(const std::string& file, const Names& options = {}) const;
  /// The report on a table, which comes through standard input.
  [[nodiscard]] Value report(std::string_view table, const Names& options = {}) const;
  /// The input of each row, or the message of its first problem.
  [[nodiscard]] Value rows(std::string_view table, const Names& options = {}) const;
  /// Why the whole table is refused.
  [[nodiscard]] std::string refusal(std::string_view table, const Names& options = {}) const;

 private:
  [[nodiscard]] Finished on(const std::string& file, std::string_view input,
                            const Names& options) const;
};

}  // namespace flow::test
