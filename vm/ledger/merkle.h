// The Merkle tree of RFC 6962. It lets one signature cover the heads of many runs, and lets one
// run be shown to be among them without showing the others.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vm/base/hash.h"

namespace flow {

Digest merkle_leaf(std::string_view data);
/// There must be at least one leaf.
Digest merkle_root(std::span<const Digest> leaves);
/// The siblings on the way from a leaf to the root, the nearest first.
std::vector<Digest> merkle_path(std::span<const Digest> leaves, std::size_t index);
/// Nothing if the path has the wrong length for that place.
std::optional<Digest> merkle_root_from(const Digest& leaf, std::uint64_t index, std::uint64_t count,
                                       std::span<const Digest> path);

}  // namespace flow
