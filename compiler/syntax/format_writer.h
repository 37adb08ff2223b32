// Lays tokens out in their order, and carries along the comments and blank lines between them.
#pragma once

#include "compiler/syntax/format_layout.h"
#include "compiler/syntax/tokens.h"

namespace flow::syntax {

/// A comment's text, without the white space at its end.
std::string_view comment_text(const Tokens& tokens, const Token& comment);

/// Commas, and the `|` that leads a union, are the layout's to place; comments move past them.
bool is_placed_by_layout(const Tokens& tokens, const Token& token);

class TokenWriter {
 public:
  using Kind = Layout::Kind;
  /// Where a break keeps the blank lines that the author left.
  enum class Blanks : std::uint8_t { Nowhere, AfterComments, BeforeComments, Everywhere };

  explicit TokenWriter(const Tokens& tokens) : tokens_(tokens) { read_gap(0); }

  void token(const Token& token) { write(Kind::Text, tokens_.text(token), token); }
  /// Text that stands for the tokens up to `last`.
  void write(Kind kind, std::string_view text, const Token& last);
  void space() { layout_.add(Kind::Space); }
  void line(Kind kind = Kind::Break, Blanks blanks = Blanks::Nowhere);
  void if_broken(std::string_view text) { layout_.add(Kind::IfBroken, text); }
  void force_break() { layout_.force_break(); }
  void hug() { layout_.hug(); }

  /// Whether the author began a new line before the next token.
  [[nodiscard]] bool at_new_line() const { return gap_.has_new_line; }
  [[nodiscard]] bool at_comment() const { return !gap_.comments.empty(); }

  template <class Body>
  void group(Body body) {
    stray_comments();
    layout_.add(Kind::Open);
    body();
    layout_.add(Kind::Close);
  }

  template <class Body>
  void indented(Body body) {
    layout_.add(Kind::Indent);
    body();
    layout_.add(Kind::Dedent);
  }

  [[nodiscard]] std::string print() const { return layout_.print(); }

 private:
  struct Comment {
    std::string_view text;
    bool starts_line;
    bool after_blank;
  };

  /// What stands between the last token written and the next.
  struct Gap {
    std::vector<Comment> comments;
    bool has_new_line = false;
    bool ends_blank = false;
  };

  void read_gap(std::size_t index);
  void stray_comments();

  const Tokens& tokens_;
  Layout layout_;
  Gap gap_;
};

}  // namespace flow::syntax
