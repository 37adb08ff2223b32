#pragma once

#include "tests/lsp/editor/editor.h"
#include "tests/support/test.h"

namespace flow::test {

/// Sound declarations for a test's own text to use.
inline const std::string kShop = R"(/// What a customer sent.
type Ticket = {
  /// As printed on the receipt.
  order: string,
  kind: "refund" | "question",
  customer: { email: string }?,
}
/// Pays a customer.
write action pay(order: string, amount: int = 1) via store { collection: "payments" }
read action find(order: string) -> Ticket outcomes missing via http {
  connection: "shop", get: "/orders/${order}", outcomes: { "404": missing },
}
skill paying { grants: [pay] }
agent clerk(text: string) -> bool {
  model: "openai/small", prompt: text, skills: [paying], max_tool_calls: 2, approve: { by: "lead" },
}
flow refund(ticket: Ticket) {
  step agreed = clerk(text: ticket.order)
  step paid = pay(order: ticket.order) approve(by: "lead")
}
)";

}  // namespace flow::test
