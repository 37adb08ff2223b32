#pragma once

#include <functional>

#include "tests/support/process.h"

namespace flow::test {

/// A file or folder of the checkout: "tests/acceptance/council.flow".
std::filesystem::path in_checkout(const std::filesystem::path& relative);
/// One of the built programs.
std::string program_path(std::string_view name);

/// An empty folder in which to use the real programs, as a user would. It is removed afterwards.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] std::filesystem::path path(const std::filesystem::path& name = "") const {
    return folder_ / name;
  }
  void write(const std::filesystem::path& name, std::string_view contents) const;
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;
  /// From the checkout, under the same file name.
  void copy(const std::filesystem::path& relative) const;

  Finished flowc(Names arguments) const;
  Finished flowvm(Names arguments, const Names& more_environment = {}) const;
  [[nodiscard]] Process start_flowvm(Names arguments, const Names& more_environment = {}) const;
  /// The output of flowvm with `--json`, whatever its exit code.
  Value vm(Names arguments, const Names& more_environment = {}) const;

  Names environment;  // For every program started here.

 private:
  std::filesystem::path folder_;
};

/// Polls until the condition holds, and throws if it does not within a generous time.
void wait_until(const std::function<bool()>& condition);

}  // namespace flow::test
