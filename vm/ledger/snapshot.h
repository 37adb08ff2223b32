// A shortcut for resuming a long run. One that cannot be read is simply not used.
#pragma once

#include "vm/core/state.h"
#include "vm/ledger/chain.h"

namespace flow {

struct Snapshot {
  Tip tip;
  std::string salt;
  RunState state;
};

std::string encode_snapshot(const Tip& tip, const std::string& salt, const RunState& state);
std::optional<Snapshot> decode_snapshot(std::string_view bytes);

}  // namespace flow
