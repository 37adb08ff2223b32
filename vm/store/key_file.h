#pragma once

#include <optional>

#include "vm/ledger/keys.h"

namespace flow {

/// Where a store's signing key is kept: outside the database, for its owner's eyes only.
class KeyFile {
 public:
  /// With no path, the key lives and dies with this object.
  explicit KeyFile(std::string path = "") : path_(std::move(path)) {}
  explicit KeyFile(SigningKey key) : key_(std::move(key)) {}

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Null if there is none. `signer` is the key that the log now needs: the file is read again if
  /// that is not ours, as another process may have rotated it.
  const SigningKey* find(const std::optional<PublicKey>& signer);

  /// Puts a new key on disk beside the old one, and gives it. `find` moves it into place once the
  /// log needs it, so a crash on either side of that commit leaves a key that fits.
  SigningKey stage();

 private:
  std::string path_;
  std::optional<SigningKey> key_;
  std::optional<SigningKey> staged_;  // Only without a path.
};

}  // namespace flow
