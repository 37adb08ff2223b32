#pragma once

#include <memory>

#include "tests/support/sandbox.h"

struct sqlite3;

namespace flow::test {

/// A sandbox's store, opened as another program would open it.
class StoreFile {
 public:
  explicit StoreFile(const Sandbox& box, const std::filesystem::path& name = ".flow/store.db");

  /// The first column of the last row, or SQLite's refusal.
  Result<std::string> attempt(const std::string& sql) const;
  std::string query(const std::string& sql) const;
  [[nodiscard]] std::int64_t number(const std::string& sql) const;
  /// Runs the statements with the triggers off, and throws if they change nothing.
  void tamper(const std::string& sql) const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace flow::test
