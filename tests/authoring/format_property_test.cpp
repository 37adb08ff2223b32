// What formatting must keep, on every source file of the checkout, however it is laid out.
#include <random>

#include "compiler/emit/compile.h"
#include "compiler/syntax/format.h"
#include "compiler/syntax/tokens.h"
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

using syntax::Grammar;

/// Those that parse.
Names sources() {
  Names found;
  for (const auto* folder : {"examples", "flows", "stdlib", "tests"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(in_checkout(folder))) {
      if (entry.path().extension() != ".flow" || !entry.is_regular_file()) continue;
      const auto formatted = format_source(or_fail(read_source_file(entry.path())));
      if (formatted || formatted.error().code != "syntax_error") found.push_back(entry.path());
    }
  }
  std::ranges::sort(found);
  return found;
}

/// The fingerprint with the tests, or else the codes of the errors.
std::string meaning(const std::string& path, const std::string& text) {
  auto checked = or_fail(check_file(path, [&](const std::string& name) -> Result<std::string> {
    return name == path ? text : read_source_file(name);
  }));
  if (const auto program = emit_program(checked, Tests::With)) return program->fingerprint().hex();
  std::string codes;
  for (const auto& diagnostic : checked.diagnostics.sorted()) codes += diagnostic.code;
  return codes;
}

Names comments(const std::string& text) {
  const SourceFile file("", text);
  syntax::Tokens tokens(file, {});
  Names found;
  for (const auto* token : tokens.stream().getTokens()) {
    if (token->getType() == Grammar::COMMENT) found.emplace_back(trim(tokens.text(*token)));
  }
  return found;
}

/// Puts a filler into about one in `rarity` of the gaps between tokens; `#` becomes a number.
std::string scatter(const std::string& text, const Names& fillers, unsigned rarity, unsigned seed) {
  const SourceFile file("", text);
  syntax::Tokens tokens(file, {});
  std::mt19937 random(seed);
  std::string out;
  std::uint32_t done = 0;
  bool after_comment = false;
  for (const auto* token : tokens.stream().getTokens()) {
    const auto span = tokens.span(*token);
    const auto type = token->getType();
    const bool in_text = type >= Grammar::QUOTE_CLOSE && type <= Grammar::BLOCK_CLOSE;
    if (in_text || random() % rarity != 0) {
      out += tokens.text({{}, done, span.begin});
    } else {
      auto filler = fillers[random() % fillers.size()];
      if (filler.contains('#')) filler.replace(filler.find('#'), 1, std::to_string(done));
      out += (after_comment ? "\n" : "") + filler;
    }
    out += tokens.text(span);
    done = span.end;
    after_comment = type == Grammar::COMMENT;
  }
  return out;
}

void check_formats_safely(const std::string& path, const std::string& text) {
  INFO(text);
  const auto formatted = or_fail(format_source(text));
  REQUIRE(or_fail(format_source(formatted)) == formatted);
  REQUIRE(comments(formatted) == comments(text));
  REQUIRE(meaning(path, formatted) == meaning(path, text));
}

}  // namespace

TEST_CASE("formatting keeps meaning and comments, and a second time changes nothing") {
  const auto paths = sources();
  REQUIRE(paths.size() > 30);
  const Names spaces{" ", " ", "   ", "\t", "\n", "\r\n", "\n\n\n      "};
  const Names remarks{" // #\n", "\n// #\n", " /// #\n", "\n\n  /// # é \n\n", " // #\r\n// too\n"};
  unsigned seed = 0;
  for (const auto& path : paths) {
    INFO(path);
    const auto text = or_fail(read_source_file(path));
    check_formats_safely(path, text);
    check_formats_safely(path, scatter(text, {" "}, 1, 0));
    for (const unsigned rarity : {1U, 3U, 10U, 40U}) {
      check_formats_safely(path, scatter(text, spaces, rarity, ++seed));
      check_formats_safely(path, scatter(text, remarks, rarity, ++seed));
    }
  }
}

}  // namespace flow::test
