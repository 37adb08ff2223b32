#include "tests/lsp/shop.h"

namespace flow::test {

TEST_CASE("every prefix of each acceptance program gets diagnostics and completion") {
  const std::string name = GENERATE("control", "council", "refund", "travel", "vendor");
  Editor editor;
  editor.box.copy("tests/acceptance/" + name + ".flow");
  const auto text = editor.box.read(name + ".flow");
  std::size_t with_errors = 0;
  std::size_t with_offers = 0;
  for (std::size_t length = 0; length < text.size(); ++length) {
    if (!starts_character(text[length])) continue;
    INFO(name << ", " << length << " bytes");
    if (!editor.open("typing.flow", text.substr(0, length)).empty()) ++with_errors;
    const auto offers = editor.ask("completion");
    REQUIRE(offers.is(Value::Kind::List));
    if (!offers.items().empty()) ++with_offers;
    if (text[length] != '\n') continue;
    for (const auto* method : {"signatureHelp", "hover", "documentSymbol", "semanticTokens/full"})
      editor.ask(method);
  }
  CHECK(with_errors > text.size() / 2);
  CHECK(with_offers > text.size() / 3);
  CHECK(editor.open("typing.flow", text).empty());
}

}  // namespace flow::test
