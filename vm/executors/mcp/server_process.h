#pragma once

#include <sys/types.h>

#include "vm/executors/transport/secrets.h"

namespace flow::mcp {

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

/// A connection's `command`, in a process group of its own, which is killed when this dies.
class ServerProcess {
 public:
  /// Throws `invalid_config` if the program cannot be started.
  ServerProcess(const Endpoint& connection, const Secrets& secrets);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() { kill(); }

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

}  // namespace flow::mcp
