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

Digest merkle_root(std::span<const Digest> leaves) {
  if (leaves.size() == 1) return leaves.front();
  const auto left = left_size(leaves.size());
  return node(merkle_root(leaves.first(left)), merkle_root(leaves.subspan(left)));
}

std::vector<Digest> merkle_path(std::span<const Digest> leaves, std::size_t index) {
  if (leaves.size() == 1) return {};
  const auto left = left_size(leaves.size());
  auto path = index < left ? merkle_path(leaves.first(left), index)
                           : merkle_path(leaves.subspan(left), index - left);
  path.push_back(merkle_root(index < left ? leaves.subspan(left) : leaves.first(left)));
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
