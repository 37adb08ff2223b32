#pragma once

#include <array>

#include "vm/core/event.h"

namespace flow {

/// What a service may have done with a request. Only for a write does it matter.
enum class Delivery : std::uint8_t {
  Refused,  // Nothing: the request never left, or was turned away before anything happened.
  Done,     // It did it, even if what it said is of no use.
  Unclear,  // Nobody knows.
};
inline constexpr std::array<std::string_view, 3> kDeliveryNames{"refused", "done", "unclear"};

/// What came of one request. The interpreter checks its value against the declared type.
///
/// A model's turn that went through has the outcome `success` and this value:
///   `calls`    `[{ id, name, arguments }]`, with `problem` in place of arguments that are no JSON
///   `outcome`  and `value`: its answer, where it makes no calls
///   `native`   whatever its provider must be sent again in later turns
struct Reply {
  Delivery delivery = Delivery::Refused;
  std::string outcome;
  Value value;  // For `error`: `{ code, message }`.

  /// Stays on the ledger after an erasure, so it holds nothing of a user's: `status`, `request_id`,
  /// and for a model `model_asked`, `model_answered`, `input_tokens` and `output_tokens`.
  Value facts = Value::record({});
  bool transient = false;               // Whether the same request might succeed later.
  std::optional<Millis> retry_after{};  // As the service asked.
  /// What a browser saw, which goes on the ledger just before the reply:
  ///   `moves`        `[{ kind, url, target: { role, name, selector }, tier, screenshot }]`
  ///   `screenshots`  each JPEG in base64, by the SHA-256 that a move names
  ///   `patches`      `[{ role, target, name, selector }]`, as an action's `selectors` has them
  ///   `blocked`      `[{ method, url }]`, without queries
  Value observed{};

  static Reply success(Value value);
  /// Transient if its code is.
  static Reply failure(Delivery delivery, const Error& error);
  /// For a request that a process sent and did not live to hear back from.
  static Reply interrupted();
  [[nodiscard]] bool was_interrupted() const { return facts["interrupted"].is_true(); }

  [[nodiscard]] Event to_event(WaitId wait) const;
  static Reply from_event(const Event& answered);
};

/// `timeout`, `connection_failed`, `rate_limited`, `service_unavailable` or `provider_failure`.
bool is_transient(std::string_view code);
/// Whether a model did answer, but with something of no use.
bool is_bad_answer(std::string_view code);

}  // namespace flow
