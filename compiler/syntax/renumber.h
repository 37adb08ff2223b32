#pragma once

#include "compiler/syntax/ast.h"

namespace flow::syntax {

/// Gives every span of a tree another file id. Nobody else may be holding the tree.
void renumber(ast::File& tree, FileId id);

}  // namespace flow::syntax
