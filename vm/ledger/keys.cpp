#include "vm/ledger/keys.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include "vm/base/hash.h"

namespace flow {
namespace {

constexpr std::size_t kKeyBytes = 32;

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* raw_out(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

Key open_key(const PublicKey& key) {
  return {EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, raw(key.bytes), key.bytes.size()),
          EVP_PKEY_free};
}

PublicKey public_half(const EVP_PKEY* key) {
  PublicKey half{std::string(kKeyBytes, '\0')};
  auto size = half.bytes.size();
  FLOW_CHECK(EVP_PKEY_get_raw_public_key(key, raw_out(half.bytes), &size) == 1);
  return half;
}

template <class Write>
std::string written_by(Write write) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  FLOW_CHECK(write(buffer.get()) == 1);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(buffer.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

/// The bytes of the first PEM block with this label, if they are `prefix` and then a key.
/// OpenSSL's general decoders would add two milliseconds to every start.
Result<std::string> key_in(std::string_view pem, const char* label, std::string_view prefix) {
  const Buffer buffer(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  unsigned char* data = nullptr;
  long size = 0;
  const auto no_password = [](char*, int, int, void*) { return 0; };
  PEM_bytes_read_bio(&data, &size, nullptr, label, buffer.get(), no_password, nullptr);
  const std::string der(data, data + size);
  OPENSSL_clear_free(data, static_cast<std::size_t>(size));
  if (der.size() == prefix.size() + kKeyBytes && der.starts_with(prefix))
    return der.substr(prefix.size());
  return error("invalid_key", "it holds no Ed25519 key between the lines BEGIN {0} and END {0}",
               label);
}

std::string signed_text(std::string_view purpose, std::string_view message) {
  return fmt::format("flowvm {}\n{}", purpose, sha256({message}).view());
}

}  // namespace

Result<PublicKey> PublicKey::from_pem(std::string_view pem) {
  using namespace std::string_view_literals;
  auto bytes = key_in(pem, PEM_STRING_PUBLIC,
                      "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv);  // RFC 8410
  if (!bytes) return std::unexpected(bytes.error());
  return PublicKey{std::move(*bytes)};
}

std::string PublicKey::pem() const {
  return written_by([&](BIO* out) { return PEM_write_bio_PUBKEY(out, open_key(*this).get()); });
}

std::string PublicKey::id() const {
  return to_hex(std::string_view(bytes).substr(0, kKeyBytes / 4));
}

bool PublicKey::verifies(std::string_view purpose, std::string_view message,
                         std::string_view signature) const {
  const auto key = open_key(*this);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto text = signed_text(purpose, message);
  return key && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), raw(signature), signature.size(), raw(text),
                          text.size()) == 1;
}

SigningKey::SigningKey(evp_pkey_st* key) : key_(key, EVP_PKEY_free), public_(public_half(key)) {}

SigningKey SigningKey::generate() {
  return SigningKey(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr,
                                                 raw(random_bytes(kKeyBytes)), kKeyBytes));
}

Result<SigningKey> SigningKey::from_pem(std::string_view pem) {
  using namespace std::string_view_literals;
  const auto seed = key_in(pem, PEM_STRING_PKCS8INF,
                           "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"sv);
  if (!seed) return std::unexpected(seed.error());
  return SigningKey(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, raw(*seed), kKeyBytes));
}

std::string SigningKey::pem() const {
  return written_by([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string SigningKey::sign(std::string_view purpose, std::string_view message) const {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto text = signed_text(purpose, message);
  std::string signature(kSignatureBytes, '\0');
  auto size = signature.size();
  FLOW_CHECK(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1);
  FLOW_CHECK(EVP_DigestSign(context.get(), raw_out(signature), &size, raw(text), text.size()) == 1);
  return signature;
}

}  // namespace flow
