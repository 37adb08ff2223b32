#include "compiler/syntax/parse.h"

#include "compiler/syntax/builder.h"
#include "vm/base/limits.h"
#include "vm/base/text.h"

namespace flow {
namespace {

using syntax::Abandoned;
using syntax::Grammar;
using syntax::Tokens;

/// ANTLR has no limit of its own, and `!!!...` or `a ? b : c ? ...` nest without brackets.
class BoundedParser final : public Grammar {
 public:
  BoundedParser(Tokens& tokens, Diagnostics& diagnostics)
      : Grammar(&tokens.stream()), tokens_(tokens), diagnostics_(diagnostics) {}

  using Grammar::enterRecursionRule;
  void enterRecursionRule(antlr4::ParserRuleContext* rule, std::size_t state, std::size_t index,
                          int precedence) override {
    if (_precedenceStack.size() > limits::kSyntaxDepth) {
      diagnostics_.report(diag::kTooDeep, tokens_.span(*getCurrentToken()), "this expression is",
                          limits::kSyntaxDepth);
      throw Abandoned();
    }
    Grammar::enterRecursionRule(rule, state, index, precedence);
  }

 private:
  Tokens& tokens_;
  Diagnostics& diagnostics_;
};

/// Before parsing, because prediction recurses too.
void bound_brackets(Tokens& tokens, Diagnostics& diagnostics) {
  std::size_t depth = 0;
  for (const auto* token : tokens.stream().getTokens()) {
    if (syntax::closes_bracket(*token) && depth > 0) --depth;
    if (syntax::opens_bracket(*token) && ++depth > limits::kBracketDepth) {
      diagnostics.report(diag::kTooDeep, tokens.span(*token), "these brackets are",
                         limits::kBracketDepth);
      throw Abandoned();
    }
  }
}

void read_declarations(const SourceFile& source, ast::File& file, Diagnostics& diagnostics) {
  Tokens tokens(source, file.id);
  bound_brackets(tokens, diagnostics);

  BoundedParser parser(tokens, diagnostics);
  const auto recovery = std::make_shared<syntax::Recovery>(tokens, diagnostics);
  parser.removeErrorListeners();
  parser.setErrorHandler(recovery);
  // No decision of the grammar depends on its caller, so the faster mode is exact.
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  auto* root = parser.file();

  const auto nodes = std::make_shared<syntax::Nodes>();
  file.nodes = nodes;
  file.incomplete = recovery->skipped_in(root);
  syntax::Builder builder(tokens, *recovery, *nodes, diagnostics);
  for (auto* declaration : root->declaration()) {
    file.declarations.push_back(builder.declaration(*declaration));
  }
}

}  // namespace

ast::File parse(const Sources& sources, FileId file, Diagnostics& diagnostics) {
  const auto& text = sources[file].text();
  // UTF-16 is full of NULs, which are valid UTF-8.
  const auto bad = std::min(find_invalid_utf8(text).value_or(std::string::npos), text.find('\0'));
  if (bad != std::string::npos) {
    const auto at = static_cast<std::uint32_t>(bad);
    diagnostics.report(diag::kNotUtf8, {file, at, at + 1});
    return {.id = file, .incomplete = true};
  }
  ast::File tree{.id = file};
  try {
    read_declarations(sources[file], tree, diagnostics);
  } catch (const Abandoned&) {
    return {.id = file, .incomplete = true};
  }
  return tree;
}

}  // namespace flow
