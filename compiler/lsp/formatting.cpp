#include "compiler/lsp/features.h"
#include "compiler/syntax/format.h"

namespace flow::lsp {

Value format(const Request& request) {
  const auto& source = request.document.source;
  const auto formatted = format_source(source.text());
  // Many editors format on every save, and the errors are on screen already.
  if (!formatted && formatted.error().code == "syntax_error") return {};
  const auto edit = request.positions().edit(
      {.end = static_cast<std::uint32_t>(source.text().size())}, or_fail(formatted));
  return edit["newText"] == source.text() ? List() : List{edit};
}

}  // namespace flow::lsp
