#pragma once

#include <functional>

#include "tests/support/served.h"

namespace flow::test {

/// POSTs on many kept connections, each sending its next request when the last is answered.
struct Load {
  Caller caller;
  std::string path;  // Below /api/v1.
  std::size_t connections = 0;
  /// The next body, or nothing to stop.
  std::function<std::optional<std::string>()> next;
  std::function<void(int status, const std::string& body, double milliseconds)> on_answer;
  HeaderMap headers{};

  /// On this thread, until every connection has stopped or has been lost.
  void run() const;
};

}  // namespace flow::test
