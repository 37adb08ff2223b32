#include "vm/ledger/merkle.h"

#include "tests/unit/helpers.h"

namespace flow::test {
namespace {

TEST_CASE("every leaf's path leads to the root, in trees of each size") {
  std::vector<Digest> leaves;
  for (std::size_t count = 1; count <= 33; ++count) {
    leaves.push_back(merkle_leaf(std::to_string(count)));
    const MerkleTree tree(leaves);
    for (std::size_t at = 0; at < count; ++at)
      CHECK((merkle_root_from(leaves[at], at, count, tree.path(at)) == tree.root()));
  }
}

}  // namespace
}  // namespace flow::test
