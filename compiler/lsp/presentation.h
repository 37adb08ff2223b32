// How each sort of thing is shown in an editor.
#pragma once

#include "compiler/check/index.h"

namespace flow::lsp {

struct Look {
  std::string_view keyword;  // What stands before the name in a hover.
  int completion_kind = 0;   // The protocol's CompletionItemKind,
  int symbol_kind = 0;       // SymbolKind
  std::string_view token;    // and SemanticTokenTypes.
};
const Look& look_of(Sort sort);

/// Without the choices of a string that only happens to be constant. Empty if it is not known.
std::string type_text(const TypeRef& type);
/// `count: int = 1`
std::string parameter_text(const Member& parameter);
/// As a declaration would begin: `write action pay(order: string) -> Receipt`.
std::string heading(const Mention& mention);

Value markdown(const std::string& text);

}  // namespace flow::lsp
