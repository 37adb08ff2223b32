#pragma once

#include "vm/server/mcp/request.h"

namespace flow::server::mcp {

/// The thread that looks at the store for requests that stay open: any process may end a run or
/// publish a tool. Any thread may call it.
class Watcher {
 public:
  /// What one round of checks shares.
  struct Look {
    Workspace& workspace;
    Directory& directory;
    bool is_last = false;
    std::optional<std::string> edition{};  // Of the tools, once a check has needed it.
  };
  /// True once it has responded. If it throws, the request is refused.
  using Check = std::function<bool(Look&)>;

  explicit Watcher(Config config) : config_(std::move(config)) {}

  /// The check is made at once, and then a few times a second until the client goes or its token
  /// is revoked.
  void add(RequestRef request, Check check);
  /// From here on, each check is the last.
  void close();
  /// Closes, and waits for the thread. Its owner must call this, since requests share the watcher.
  void stop();

 private:
  struct Waiter {
    RequestRef request;
    Check check;
  };

  void loop();
  static bool is_done(const Waiter& waiter, Look& look);

  Config config_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<Waiter> arrivals_;
  bool closed_ = false;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace flow::server::mcp
