// A user's folder with a connection `tools`, and flows that call its tool `act`.
#pragma once

#include "tests/mcp/mock_server.h"
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {

inline constexpr std::string_view kKey = "mk-7Qz1vLw9Xc4Rt8Yb2Nd6Hs3J";

/// `act` is on the third page.
List usual_tools();

class Project : public Sandbox {
 public:
  Project();

  void use_stdio(std::string_view revision, std::string_view quirk = "",
                 const List& tools = usual_tools()) const;
  void use_http(const std::string& url) const;

  /// Imports the tools as tools.flow, with no need for approvals.
  void import_tools() const;
  /// Runs `flow main() -> json` with this body. `look` is `act` as a read, with no pin.
  Value run(std::string_view body, std::string_view look_gives = "string") const;
  /// One call of `act`, with arguments as source text.
  Value write_with(std::string_view arguments, std::string_view clauses = "") const;
  Value read_with(std::string_view arguments, std::string_view gives = "string") const;

  /// What the stdio server has been sent.
  [[nodiscard]] List received(std::string_view method) const;
  /// Whether the store or its WAL holds even the first half of the key.
  [[nodiscard]] bool store_holds_key() const;
};

bool is_in_doubt(const Value& run);

}  // namespace flow::test
