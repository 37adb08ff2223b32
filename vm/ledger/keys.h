// Ed25519.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "vm/base/error.h"

namespace flow {

inline constexpr std::size_t kSignatureBytes = 64;

struct PublicKey {
  std::string bytes;

  static Result<PublicKey> from_pem(std::string_view pem);
  [[nodiscard]] std::string pem() const;
  /// Enough of it for a person to tell two apart.
  [[nodiscard]] std::string id() const;

  /// `purpose` is part of what is signed, so that no signature can serve for another kind of thing.
  [[nodiscard]] bool verifies(std::string_view purpose, std::string_view message,
                              std::string_view signature) const;

  friend auto operator<=>(const PublicKey&, const PublicKey&) = default;
};

class SigningKey {
 public:
  static SigningKey generate();
  static Result<SigningKey> from_pem(std::string_view pem);
  [[nodiscard]] std::string pem() const;

  [[nodiscard]] const PublicKey& public_key() const { return public_; }
  [[nodiscard]] std::string sign(std::string_view purpose, std::string_view message) const;

 private:
  struct Secret;

  explicit SigningKey(std::string_view seed);

  std::shared_ptr<Secret> secret_;
  PublicKey public_;
};

}  // namespace flow
