#pragma once

#include <map>

#include "tests/support/project.h"

namespace flow::test {

using HeaderMap = std::map<std::string, std::string>;

struct Answered {
  int status = 0;     // 0 if no answer came.
  HeaderMap headers;  // By lower-case name.
  std::string body;

  /// Null if the body is not JSON.
  [[nodiscard]] Value json() const;
};

/// One request through libcurl. `trusted` is a certificate's file.
Answered fetch(const std::string& method, const std::string& url, const HeaderMap& headers = {},
               const std::string& body = "", const std::string& trusted = "");

/// Someone who calls a server with a token.
struct Caller {
  std::string url;
  std::string token;

  [[nodiscard]] Answered request(const std::string& method, const std::string& path,
                                 const std::string& body = "", HeaderMap headers = {}) const;
  /// These take a path below /api/v1.
  [[nodiscard]] Answered get(const std::string& path, const HeaderMap& headers = {}) const;
  Answered post(const std::string& path, const std::string& body = "{}",
                const HeaderMap& headers = {}) const;
};

/// A project whose main.flow is published as `main`, and the real `flowvm serve` on a free port.
class Served : public Project {
 public:
  /// It does not start the server.
  explicit Served(std::string_view source);

  /// Kills one that is running. A restarted one has the same port.
  void start(const Names& options = {});
  /// With SIGTERM.
  Finished stop();
  Finished kill();
  Finished wait();
  [[nodiscard]] pid_t process_id() const { return server_ ? server_->id() : 0; }

  /// Makes a token. `options` are those of `flowvm token create`.
  [[nodiscard]] Caller caller(const std::string& name, const Names& options = {}) const;

  std::string url;

 private:
  std::optional<Process> server_;
};

}  // namespace flow::test
