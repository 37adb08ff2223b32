#include "vm/executors/transport/base64.h"

#include <openssl/evp.h>

namespace flow {

std::string to_base64(std::string_view bytes) {
  // OpenSSL also writes a closing NUL, which lands on the string's own.
  std::string encoded((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return encoded;
}

}  // namespace flow
