#include "vm/ledger/merkle.h"

#include "tests/unit/helpers.h"

namespace flow::test {
namespace {

TEST_CASE("every leaf's path leads to the root, in trees of each size taken in turns") {
  std::array<std::vector<Digest>, 2> trees;
  for (std::size_t count = 1; count <= 33; ++count) {
    trees[0].push_back(merkle_leaf(fmt::format("one {}", count)));
    trees[1].push_back(merkle_leaf(fmt::format("another {}", count)));
    for (const auto& leaves : trees) {
      for (std::size_t at = 0; at < count; ++at) {
        CHECK((merkle_root_from(leaves[at], at, count, merkle_path(leaves, at)) ==
               merkle_root(leaves)));
      }
    }
  }
}

}  // namespace
}  // namespace flow::test
