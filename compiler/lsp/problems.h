// Diagnostics and their quick fixes.
#pragma once

#include "compiler/lsp/advice.h"
#include "compiler/lsp/analysis.h"

namespace flow::lsp {

/// What `flowc check` says of each open file, kept up to date as buffers change.
class Problems {
 public:
  Problems(Workspace& workspace, Advise advise)
      : workspace_(workspace), advise_(std::move(advise)) {}

  /// A buffer was opened, changed or closed.
  void touch(const FileKey& file);
  void touch_all();
  /// Checks what is out of date, and gives the parameters of each `publishDiagnostics` to send.
  List refresh();
  [[nodiscard]] Value quick_fixes(const Document& document, const Value& range) const;

 private:
  struct Problem {
    std::string uri;
    Value diagnostic;
    List actions;
  };
  struct Report {
    std::set<FileKey> inputs;
    std::vector<Problem> problems;
  };

  Report check(const Document& document);
  /// Each once, though several open files may import the one that has them.
  [[nodiscard]] std::vector<const Problem*> problems_in(const std::string& uri) const;

  Workspace& workspace_;
  Advise advise_;
  std::map<FileKey, Report> reports_;  // Of the open files.
  std::set<FileKey> stale_;
};

}  // namespace flow::lsp
