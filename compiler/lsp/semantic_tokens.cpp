// Colours: from the checker where it knows a name, and from the lexer for the rest.
#include "compiler/lsp/features.h"
#include "compiler/lsp/presentation.h"
#include "compiler/syntax/unfinished.h"

namespace flow::lsp {
namespace {

using Kind = syntax::Lexeme::Kind;

const Names kTypes{"namespace", "type",     "interface", "function",   "method",
                   "parameter", "variable", "property",  "enumMember", "event",
                   "keyword",   "number",   "string",    "comment"};
const Names kModifiers{"declaration", "readonly", "defaultLibrary", "modification"};

struct Colour {
  std::string_view type;
  unsigned modifiers = 0;  // A bit for each of kModifiers.
};

Colour colour_of(const Analysis& analysis, const Mention& mention) {
  const auto& entity = *mention.entity;
  const bool provided =
      !entity.declared ||
      analysis.checked.sources[entity.declared->file].path().starts_with(kStdlibFolder);
  const bool writes = entity.callable != nullptr && entity.callable->effect == Effect::Write;
  return {look_of(entity.sort).token, (entity.declared == mention.span ? 1U : 0U) |
                                          (entity.sort == Sort::Constant ? 2U : 0U) |
                                          (provided ? 4U : 0U) | (writes ? 8U : 0U)};
}

Colour colour_of(const Analysis& analysis, const syntax::Lexeme& lexeme) {
  const auto mentions = analysis.own_mentions();
  const auto found = std::ranges::lower_bound(mentions, lexeme.span, {}, &Mention::span);
  if (found != mentions.end() && found->span == lexeme.span) return colour_of(analysis, *found);
  switch (lexeme.kind) {
    case Kind::Keyword: return {"keyword"};
    case Kind::Number: return {"number"};
    case Kind::String: return {"string"};
    case Kind::Comment: return {"comment"};
    case Kind::Name: break;
  }
  return {};
}

}  // namespace

Value semantic_legend() {
  return Value::record({{"tokenTypes", kTypes}, {"tokenModifiers", kModifiers}});
}

Value semantic_tokens(const Request& request) {
  const auto analysis = request.analyse();
  const auto& source = request.document.source;
  const auto encoding = request.workspace.client.encoding;
  List data;
  // Each token is placed from the one before it, and none may span lines.
  std::uint32_t last_line = 0;
  std::uint32_t last_begin = 0;
  for (const auto& lexeme : syntax::lexemes(source)) {
    const auto [type, modifiers] = colour_of(analysis, lexeme);
    for (const auto piece : split_lines(analysis.checked.sources.text(lexeme.span))) {
      if (type.empty() || piece.empty()) continue;
      const auto& text = analysis.checked.sources[FileId{}].text();
      const auto begin = static_cast<std::uint32_t>(piece.data() - text.data());
      const auto line = source.line_of(begin);
      const auto start =
          line == last_line && !data.empty()
              ? width(std::string_view(text).substr(last_begin, begin - last_begin), encoding)
              : request.positions().column(begin);
      data.insert(data.end(), {line - last_line, start, width(piece, encoding),
                               std::ranges::find(kTypes, type) - kTypes.begin(), modifiers});
      last_line = line;
      last_begin = begin;
    }
  }
  return Value::record({{"data", std::move(data)}});
}

}  // namespace flow::lsp
