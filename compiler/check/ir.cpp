#include "compiler/check/ir.h"

#include <llvm/ADT/SetVector.h>

namespace flow::ir {

std::vector<Use> Callable::uses() const {
  auto all = grants;
  if (confirm) all.push_back(*confirm);
  for (const auto* step : steps) {
    all.push_back({step->callee, step->callee_span});
    if (step->undo) all.push_back({step->undo->callee, step->undo->span});
  }
  return all;
}

std::vector<const Callable*> Callable::reachable() const {
  llvm::SetVector<const Callable*> found;
  found.insert(this);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const auto& use : found[i]->uses()) found.insert(use.callee);
  }
  return {found.begin(), found.end()};
}

}  // namespace flow::ir
