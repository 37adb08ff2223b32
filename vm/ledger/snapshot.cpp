#include "vm/ledger/snapshot.h"

namespace flow {
namespace {

// Raise this with any change to RunState. Older snapshots are then passed over, and runs replay.
constexpr std::uint32_t kSnapshotFormat = 1;

}  // namespace

std::string encode_snapshot(const Tip& tip, const std::string& salt, const RunState& state,
                            const SigningKey& key) {
  // Tasks hold copies of the same values, which a vault of the snapshot's own writes once.
  Vault vault(salt, nullptr);
  Vault::Writer body(vault);
  body.write(state);
  std::map<Digest, std::string> blobs;
  for (auto& [digest, bytes] : vault.take_blobs()) blobs.emplace(digest, std::move(bytes));

  WireWriter out;
  out.write(kSnapshotFormat, tip, salt, blobs);
  out.write_raw(body.bytes);
  out.write_raw(key.sign("snapshot", out.bytes));
  return std::move(out.bytes);
}

std::optional<Snapshot> decode_snapshot(std::string_view bytes, const PublicKey& key) {
  const auto contents = bytes.substr(0, bytes.size() - std::min(bytes.size(), kSignatureBytes));
  if (!key.verifies("snapshot", contents, bytes.substr(contents.size()))) return std::nullopt;
  auto snapshot = attempt([&] {
    WireReader in(contents);
    if (in.take<std::uint32_t>() != kSnapshotFormat) fail("malformed", "another format");
    Snapshot read;
    std::map<Digest, std::string> blobs;
    in.read(read.tip, read.salt, blobs);
    Vault vault(read.salt, [&](const Digest& digest) { return std::optional(blobs[digest]); });
    Vault::Reader(vault, in.rest()).read(read.state);
    return read;
  });
  return snapshot ? std::optional(std::move(*snapshot)) : std::nullopt;
}

}  // namespace flow
