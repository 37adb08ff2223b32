// One function for each request about a file. Each gives the protocol's result, or throws.
#pragma once

#include "compiler/lsp/analysis.h"

namespace flow::lsp {

struct Request {
  Workspace& workspace;
  const Document& document;
  const Value& params;

  [[nodiscard]] Analysis analyse() const { return {workspace, document.path, {.index = true}}; }
  [[nodiscard]] Positions positions() const { return workspace.positions(document); }
  [[nodiscard]] const Value& position() const { return params["position"]; }
};

// completion.cpp
Value complete(const Request& request);
Value signature_help(const Request& request);

// hover.cpp
Value hover(const Request& request);
Value inlay_hints(const Request& request);

// navigation.cpp
Value definition(const Request& request);
Value references(const Request& request);
Value highlights(const Request& request);

// rename.cpp
Value prepare_rename(const Request& request);
Value rename(const Request& request);

// symbols.cpp
Value document_symbols(const Request& request);
Value workspace_symbols(Workspace& workspace, const std::string& query);

// semantic_tokens.cpp
Value semantic_legend();
Value semantic_tokens(const Request& request);

// formatting.cpp
Value format(const Request& request);

}  // namespace flow::lsp
