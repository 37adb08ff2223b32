// One run as a file that needs no store to be verified.
#pragma once

#include "vm/ledger/log.h"

namespace flow {

inline constexpr std::uint32_t kPackFormat = 1;

/// That a run's last commit is among those of a log entry.
struct Inclusion {
  std::uint64_t entry = 0;
  std::uint64_t index = 0;
  std::vector<Digest> path;

  FLOW_WIRE(entry, index, path)
};

struct Pack {
  std::string run;
  Millis exported = 0;
  PublicKey signer;
  std::string bundle;
  std::vector<Commit> commits;  // Of the run and its children, by run and then in order.
  std::map<Digest, std::string> blobs;
  std::map<std::string, Inclusion> inclusions;  // For each run whose ending no parent records.
  std::map<std::uint64_t, SignedEntry> log;     // Some of it, by number.

  FLOW_WIRE(run, exported, signer.bytes, bundle, commits, blobs, inclusions, log)
};

bool looks_like_pack(std::string_view bytes);
std::string encode_pack(const Pack& pack, const SigningKey& signer);
/// Checks that the signer that it names signed every byte. Whether to believe that signer is open.
Result<Pack> decode_pack(std::string_view bytes);

}  // namespace flow
