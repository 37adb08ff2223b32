// Standard Webhooks, version 1: HMAC-SHA256 over "ID.TIMESTAMP.BODY".
#pragma once

#include "vm/server/http.h"

namespace flow::server {

/// One secret or, while it is being replaced, several.
class WebhookSecrets {
 public:
  /// Throws `credential_missing` unless the variable holds `whsec_` secrets with spaces between.
  explicit WebhookSecrets(const std::string& variable);

  /// The value of `webhook-signature`.
  [[nodiscard]] std::string sign(std::string_view id, std::string_view timestamp,
                                 std::string_view body) const;
  /// Throws `unauthorized` unless one of the secrets signed it, at about this time.
  void verify(const Incoming& delivery, Millis now) const;

 private:
  Names keys_;
};

}  // namespace flow::server
