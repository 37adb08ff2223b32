#pragma once

#include "compiler/syntax/tokens.h"

namespace flow::syntax {

/// The text of a file that parsed without errors, in the one style.
std::string styled(const Tokens& tokens, Grammar::FileContext& file);

}  // namespace flow::syntax
