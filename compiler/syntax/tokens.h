#pragma once

#include <FlowLexer.h>
#include <FlowParser.h>

#include <string>
#include <vector>

#include "compiler/source/sources.h"

namespace flow::syntax {

using Grammar = flow_grammar::FlowParser;
using antlr4::ParserRuleContext;
using antlr4::Token;

inline bool opens_bracket(const Token& token) {
  const auto type = token.getType();
  return type == Grammar::LBRACE || type == Grammar::LPAREN || type == Grammar::LBRACKET ||
         type == Grammar::HOLE_OPEN;
}

inline bool closes_bracket(const Token& token) {
  const auto type = token.getType();
  return type == Grammar::RBRACE || type == Grammar::RPAREN || type == Grammar::RBRACKET;
}

/// A name or a keyword.
inline bool is_word(const Token& token) {
  return token.getType() >= Grammar::ASSERT && token.getType() <= Grammar::NAME;
}

/// A file's tokens, and their places in bytes where ANTLR counts code points.
class Tokens {
 public:
  Tokens(const SourceFile& file, FileId id);

  antlr4::CommonTokenStream& stream() { return stream_; }
  [[nodiscard]] const Token& at(std::size_t index) const { return *stream_.get(index); }

  [[nodiscard]] Span span(const Token& token) const;
  [[nodiscard]] Span span(const ParserRuleContext& rule) const;
  [[nodiscard]] std::string_view text(Span span) const;
  [[nodiscard]] std::string_view text(const Token& token) const { return text(span(token)); }

  /// The nearest token that is no comment; the end of the file follows itself.
  [[nodiscard]] const Token& next(const Token& token) const;
  [[nodiscard]] const Token* previous(const Token& token) const;

  /// How far the token is indented, if it is the first on its line.
  [[nodiscard]] std::optional<std::size_t> indent(const Token& token) const;
  [[nodiscard]] std::size_t line_indent(const Token& token) const;
  /// The `///` lines just before a token.
  [[nodiscard]] std::string doc_before(const Token& token) const;

 private:
  /// A `}` too many is the parser's to report; the stock lexer would throw.
  class Lexer final : public flow_grammar::FlowLexer {
   public:
    using FlowLexer::FlowLexer;
    std::size_t popMode() override { return modeStack.empty() ? mode : FlowLexer::popMode(); }
  };

  [[nodiscard]] std::uint32_t byte_offset(std::size_t character) const;

  const SourceFile& file_;
  FileId id_;
  std::vector<std::uint32_t> offsets_;  // Of each character; empty for ASCII.
  antlr4::ANTLRInputStream input_;
  Lexer lexer_;
  mutable antlr4::CommonTokenStream stream_;
};

}  // namespace flow::syntax
