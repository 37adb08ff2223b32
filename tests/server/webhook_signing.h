// The other side of Standard Webhooks, sharing no code with the server's.
#pragma once

#include <openssl/hmac.h>

#include <array>
#include <string>

namespace flow::test {

inline const std::string kWebhookKey = "0123456789abcdef0123456789abcdef";
inline const std::string kWebhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

inline std::string webhook_signature(const std::string& id, const std::string& timestamp,
                                     const std::string& body,
                                     const std::string& key = kWebhookKey) {
  const auto content = id + "." + timestamp + "." + body;
  std::array<unsigned char, 32> mac{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(content.data()), content.size(), mac.data(), nullptr);
  std::array<unsigned char, 45> encoded{};
  EVP_EncodeBlock(encoded.data(), mac.data(), mac.size());
  return "v1," + std::string(encoded.begin(), encoded.end() - 1);
}

}  // namespace flow::test
