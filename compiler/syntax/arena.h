#pragma once

#include <llvm/Support/Allocator.h>

#include <tuple>
#include <utility>

namespace flow {

/// Owns the nodes of a tree, which point at each other freely and die together.
template <class... Nodes>
class Arena {
 public:
  template <class Node>
  Node* make(Node node) {
    auto& pool = std::get<llvm::SpecificBumpPtrAllocator<Node>>(pools_);
    return new (pool.Allocate()) Node(std::move(node));
  }

 private:
  std::tuple<llvm::SpecificBumpPtrAllocator<Nodes>...> pools_;
};

}  // namespace flow
