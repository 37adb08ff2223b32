#pragma once

#include <sys/types.h>

#include <array>

#include "vm/runtime/config.h"

namespace flow {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  void reset(int number = -1);
  [[nodiscard]] int number() const { return number_; }

  /// Neither of these blocks. Each gives nothing once the other end has closed.
  [[nodiscard]] std::optional<std::string> read_some() const;
  [[nodiscard]] std::optional<std::size_t> write_some(std::string_view bytes) const;

 private:
  int number_ = -1;
};

struct Launch {
  std::string what;  // For messages: "the MCP server".
  Names command;
  std::string folder;
  Dictionary environment;  // Of ours it gets only HOME, PATH and the like.
  /// Which of its descriptors are the other ends of `input`, `output` and `errors`.
  std::array<int, 3> descriptors{0, 1, 2};
};

/// A program in a process group of its own, which is killed when this dies.
class ChildProcess {
 public:
  /// Throws `invalid_config` if the program cannot be started.
  explicit ChildProcess(Launch launch);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  /// Gives it a moment to leave after the end of its input, and another after SIGTERM.
  void ask_to_stop();
  /// Reaps it, and gives its exit code if it had exited by itself.
  std::optional<int> kill();

  Descriptor input;
  Descriptor output;
  Descriptor errors;

 private:
  [[nodiscard]] bool exits_soon() const;

  pid_t id_ = 0;
};

}  // namespace flow
