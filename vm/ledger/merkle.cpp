#include "vm/ledger/merkle.h"

#include <bit>
#include <cstring>

namespace flow {
namespace {

using namespace std::string_view_literals;

Digest node(const Digest& left, const Digest& right) {
  return sha256({"\x01"sv, left.view(), right.view()});
}

/// The largest power of two below `count`.
std::uint64_t left_size(std::uint64_t count) { return std::bit_floor(count - 1); }

using Level = std::vector<Digest>;

/// From the leaves up to the root. A node with no sibling moves up as it is.
std::vector<Level> levels_above(std::span<const Digest> leaves) {
  std::vector<Level> levels{Level(leaves.begin(), leaves.end())};
  while (levels.back().size() > 1) {
    const auto& below = levels.back();
    Level level;
    for (std::size_t at = 0; at < below.size(); at += 2)
      level.push_back(at + 1 < below.size() ? node(below[at], below[at + 1]) : below[at]);
    levels.push_back(std::move(level));
  }
  return levels;
}

}  // namespace

Digest merkle_leaf(std::string_view data) { return sha256({"\x00"sv, data}); }

Digest merkle_root(std::span<const Digest> leaves) {
  if (leaves.size() == 1) return leaves.front();
  const auto left = left_size(leaves.size());
  return node(merkle_root(leaves.first(left)), merkle_root(leaves.subspan(left)));
}

std::vector<Digest> merkle_path(std::span<const Digest> leaves, std::size_t index) {
  // A pack can need a path to each of thousands of leaves, so the last tree is kept.
  thread_local std::vector<Level> levels;
  if (levels.empty() || levels.front().size() != leaves.size() ||
      std::memcmp(levels.front().data(), leaves.data(), leaves.size_bytes()) != 0)
    levels = levels_above(leaves);
  std::vector<Digest> path;
  for (const auto& level : levels) {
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
