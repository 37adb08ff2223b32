#pragma once

#include <set>

#include "compiler/source/diagnostics.h"
#include "compiler/syntax/tokens.h"

namespace flow::syntax {

/// Thrown once the cause is reported, to give up on the rest of a file.
struct Abandoned : std::exception {};

/// Reports a syntax error once and resumes at the next statement or declaration. ANTLR's own
/// strategy invents and drops single tokens, which turns one mistake into several messages.
class Recovery final : public antlr4::DefaultErrorStrategy {
 public:
  Recovery(Tokens& tokens, Diagnostics& diagnostics) : tokens_(tokens), diagnostics_(diagnostics) {}

  /// Whether text was skipped between the statements of this block.
  [[nodiscard]] bool skipped_in(const ParserRuleContext* rule) const {
    return damaged_.contains(rule);
  }

  /// Notes, for an editor, what the parser expects at an offset and where it next stumbles.
  void watch(std::uint32_t offset) { watched_ = offset; }
  [[nodiscard]] const antlr4::misc::IntervalSet& expected_there() const { return expected_; }
  [[nodiscard]] const Token* first_error_from_there() const { return stumbled_; }

  [[nodiscard]] bool begins_declaration(const Token& token) const;

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& cause) override;
  void recover(antlr4::Parser* parser, std::exception_ptr cause) override;
  Token* recoverInline(antlr4::Parser* parser) override;
  void sync(antlr4::Parser* parser) override;

 private:
  void report(antlr4::Parser& parser, const Token& found, const std::string& expected);
  void count_error(const Token& found);
  void drop_dot_before_clause(antlr4::Parser& parser);
  bool drop_semicolon(antlr4::Parser& parser);
  void sync_block(antlr4::Parser& parser);
  void sync_file(antlr4::Parser& parser);
  void skip_statement(antlr4::Parser& parser, const Token& first);
  void skip_declaration(antlr4::Parser& parser, const Token& first);
  void note_expected(antlr4::Parser& parser);
  [[nodiscard]] bool begins_statement(const Token& token) const;

  Tokens& tokens_;
  Diagnostics& diagnostics_;
  std::set<const ParserRuleContext*> damaged_;
  bool unwinding_ = false;  // The error in flight is reported already.
  std::size_t errors_ = 0;
  std::optional<std::size_t> last_error_token_;
  std::optional<std::uint32_t> watched_;
  antlr4::misc::IntervalSet expected_;
  const Token* stumbled_ = nullptr;
};

}  // namespace flow::syntax
