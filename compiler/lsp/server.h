#pragma once

#include <cstdio>

#include "compiler/lsp/advice.h"

namespace flow::lsp {

/// Speaks the Language Server Protocol until `exit` or the end of the input. Says whether the
/// editor asked it to shut down first.
bool serve(int input, std::FILE* output, Advise advise);

}  // namespace flow::lsp
