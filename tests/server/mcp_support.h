#pragma once

#include "tests/support/served.h"
#include "tests/support/test.h"

namespace flow::test {

inline constexpr std::string_view kShop = R"(
  /// Prices an order.
  flow pricing(
    /// How many.
    units: int(min: 1),
    each: number = 0.1,
  ) -> { total: number } outcomes too_many(int) {
    if units > 100 { exit too_many(100) }
    assert units != 13, "thirteen is not sold"
    return { total: units * each }
  }
  /// For customers.
  trigger quote for pricing via mcp {}

  flow refunding(order: string) -> string {
    step noted = note(text: order) approve(by: "finance")
    return "refunded ${order}"
  }
  trigger refund for refunding via mcp {}
  trigger hook for refunding via webhook {}
)";

inline constexpr std::string_view kOtherShop = R"(
  flow greeting() -> string { return "hello" }
  trigger greet for greeting via mcp {}
)";

enum class Era : std::uint8_t { Handshake, Modern, ModernWithTasks };

Value mcp_message(Era era, const Value& id, const std::string& method, const Value& params);
Value tool_call(const std::string& tool, std::string_view arguments);

/// A client of /mcp that sends what it is told to.
struct McpCaller {
  Caller caller;
  Era era = Era::Modern;

  /// `headers` take the place of those that a client would send.
  [[nodiscard]] Answered post(const std::string& method, const Value& params,
                              HeaderMap headers = {}) const;
  /// The whole response.
  Value ask(const std::string& method, const Value& params = Value::record({})) const;
  Value task(const std::string& method, const Value& id) const;
  /// The result.
  Value call(const std::string& tool, std::string_view arguments = "{}") const;
  Value status(const Value& run) const;
  [[nodiscard]] Value tools() const;
};

/// Of the first block of a tool's result.
std::string text_of(const Value& result);
/// Each line as JSON.
List messages_in(std::string_view lines);
/// Node 24, on a file of tests/node.
Process start_node(const Sandbox& sandbox, Names arguments, const Names& environment);

}  // namespace flow::test
