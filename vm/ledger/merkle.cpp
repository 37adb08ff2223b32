#include "vm/ledger/merkle.h"

#include <bit>

namespace flow {
namespace {

using namespace std::string_view_literals;

Digest node(const Digest& left, const Digest& right) {
  return sha256({"\x01"sv, left.view(), right.view()});
}

/// The largest power of two below `count`.
std::uint64_t left_size(std::uint64_t count) { return std::bit_floor(count - 1); }

}  // namespace

Digest merkle_leaf(std::string_view data) { return sha256({"\x00"sv, data}); }

/// A node with no sibling moves up as it is.
MerkleTree::MerkleTree(std::vector<Digest> leaves) : levels_{std::move(leaves)} {
  while (levels_.back().size() > 1) {
    const auto& below = levels_.back();
    std::vector<Digest> level;
    for (std::size_t at = 0; at < below.size(); at += 2)
      level.push_back(at + 1 < below.size() ? node(below[at], below[at + 1]) : below[at]);
    levels_.push_back(std::move(level));
  }
}

std::vector<Digest> MerkleTree::path(std::size_t index) const {
  std::vector<Digest> path;
  for (const auto& level : levels_) {
    if (const auto sibling = index ^ 1U; sibling < level.size()) path.push_back(level[sibling]);
    index /= 2;
  }
  return path;
}

std::optional<Digest> merkle_root_from(const Digest& leaf, std::uint64_t index, std::uint64_t count,
                                       std::span<const Digest> path) {
  if (index >= count || (count == 1) != path.empty()) return std::nullopt;
  if (count == 1) return leaf;
  const auto left = left_size(count);
  const auto below = path.first(path.size() - 1);
  const auto inner = index < left ? merkle_root_from(leaf, index, left, below)
                                  : merkle_root_from(leaf, index - left, count - left, below);
  if (!inner) return std::nullopt;
  return index < left ? node(*inner, path.back()) : node(path.back(), *inner);
}

}  // namespace flow
