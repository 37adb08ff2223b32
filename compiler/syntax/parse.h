#pragma once

#include "compiler/source/diagnostics.h"
#include "compiler/syntax/ast.h"

namespace flow {

/// Gives a tree for any bytes at all: what does not parse is reported and marked as broken.
ast::File parse(const Sources& sources, FileId file, Diagnostics& diagnostics);

}  // namespace flow
