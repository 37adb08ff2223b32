#include "vm/ledger/pack.h"

namespace flow {
namespace {

constexpr std::string_view kMagic =
    "\x89"
    "FLOWP\r\n";

}  // namespace

bool looks_like_pack(std::string_view bytes) { return bytes.starts_with(kMagic); }

std::string encode_pack(const Pack& pack, const SigningKey& signer) {
  WireWriter out;
  out.write_raw(kMagic);
  out.write(kPackFormat, pack);
  out.write(signer.sign("pack", out.bytes));
  return std::move(out.bytes);
}

Result<Pack> decode_pack(std::string_view bytes) {
  return attempt([&] {
    if (!looks_like_pack(bytes)) fail("malformed", "it does not begin as a pack does");
    WireReader in(bytes.substr(kMagic.size()));
    if (const auto format = in.take<std::uint32_t>(); format != kPackFormat) {
      fail("malformed", "it has format {}, and this flowvm reads format {}", format, kPackFormat);
    }
    auto pack = in.take<Pack>();
    const auto contents = bytes.substr(0, bytes.size() - in.rest().size());
    const auto signature = in.take<std::string>();
    in.expect_end();
    if (!pack.signer.verifies("pack", contents, signature))
      fail("malformed", "its signature does not hold, so it was changed after it was exported");
    return pack;
  });
}

}  // namespace flow
