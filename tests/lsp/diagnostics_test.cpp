#include "tests/lsp/shop.h"

namespace flow::test {
namespace {

Value replacing(const Value& start, const Value& end, const std::string& text) {
  return Value::record({{"range", range(start, end)}, {"text", text}});
}

}  // namespace

TEST_CASE("diagnostics follow imports, unsaved buffers and the disk") {
  Editor editor;
  CHECK(each_text(editor.open("a.flow", "import \"./b.flow\"\nconst x: int = b.y"), "code") ==
        Names{"F0101"});
  editor.box.write("b.flow", "const y = 1\nconst z = nothing");
  editor.notify("workspace/didChangeWatchedFiles", json(R"({"changes": []})"));
  CHECK(editor.diagnostics("a.flow").empty());
  CHECK(each_text(editor.diagnostics("b.flow"), "code") == Names{"F0201"});

  CHECK(editor.open("b.flow", "const y = \"unsaved\"").empty());
  CHECK(each_text(editor.diagnostics("a.flow"), "code") == Names{"F0301"});
  editor.close("b.flow");
  CHECK(editor.diagnostics("a.flow").empty());
  editor.close("a.flow");
  CHECK(editor.diagnostics("b.flow").empty());
}

TEST_CASE("an import cycle is a diagnostic") {
  Editor editor;
  editor.open("a.flow", "import \"./b.flow\"");
  editor.open("b.flow", "import \"./a.flow\"");
  for (const auto* name : {"a.flow", "b.flow"})
    CHECK(each_text(editor.diagnostics(name), "code") == Names{"F0204"});
}

TEST_CASE("each quick fix mends its error") {
  const std::string body =
      GENERATE("step p = §pay(order: t.order)", "step f = §find(order: t.order)",
               "§match t.kind {\n    \"refund\" => { return }\n  }", "let x = t.§ordr",
               "step n = §clock.now()", "let totl = 1\n  let x: { total: int } = { §totl }",
               "let x: { \"a b\": int } = { §ab: 1 }");
  Editor editor;
  REQUIRE(editor.open("a.flow", kShop + "flow f(t: Ticket) {\n  " + body + "\n}\n").size() == 1);
  const auto actions = editor.ask("codeAction", {{"range", range(editor.cursor, editor.cursor)}});
  REQUIRE(actions.items().size() == 1);
  const auto mended =
      editor.edited("a.flow", actions.items()[0]["edit"]["changes"][editor.uri("a.flow")]);
  CHECK(editor.ask("codeAction", {{"range", range(position(0, 0), position(0, 0))}}) == List());
  CHECK(Value(editor.open("a.flow", mended)) == List());
}

TEST_CASE("no quick fix puts a field that is not a name after a dot") {
  Editor editor;
  REQUIRE(editor.open("a.flow", "action f(o: { \"a b\": int }) -> int = o.§ab").size() == 1);
  CHECK(editor.ask("codeAction", {{"range", range(editor.cursor, editor.cursor)}}) == List());
}

TEST_CASE("a lone surrogate in an edit is one character, and the edit is kept") {
  Editor editor;
  editor.open("a.flow", "");
  const auto body =
      R"({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"textDocument": {"uri": ")" +
      editor.uri("a.flow") + R"(", "version": 2}, "contentChanges": [{"text": )" +
      R"("const a = \"\ud83d\ud83d\ude00\ude00\" + x // \\ud83d"}]}})";
  editor.send_bytes(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
  const auto found = editor.change("a.flow", {replacing(position(0, 0), position(0, 0), " ")});
  REQUIRE(found.size() == 1);
  CHECK(found[0]["range"]["start"] == position(0, 20));
}

TEST_CASE("positions count in the agreed encoding, past emoji, CRLF and a byte order mark") {
  const bool utf8 = GENERATE(false, true);
  Editor editor(json(utf8 ? R"({"general": {"positionEncodings": ["utf-8", "utf-16"]}})" : "{}"));
  const auto found =
      editor.open("a.flow", "\uFEFFconst a = \"😀é\" + x\r\nconst b = \"😀\" + y\r\n");
  const auto x = utf8 ? 24 : 19;
  const auto y = utf8 ? 19 : 17;
  REQUIRE(found.size() == 2);
  CHECK(found[0]["range"] == range(position(0, x), position(0, x + 1)));
  CHECK(found[1]["range"] == range(position(1, y), position(1, y + 1)));
  CHECK(editor
            .change("a.flow", {replacing(position(0, x), position(0, x + 1), "\"\""),
                               replacing(position(1, y), position(1, y + 1), "a")})
            .empty());
  editor.cursor = position(1, y);
  CHECK(editor.ask("definition")["range"]["start"] == position(0, utf8 ? 9 : 7));
}

TEST_CASE("an edit past the end of a line or of the file lands at that end") {
  Editor editor;
  editor.open("a.flow", "const a = 1\r\n");
  const auto found =
      editor.change("a.flow", {replacing(position(0, 99), position(0, 999), " + 1"),
                               replacing(position(50, 7), position(60, 0), "const b = c")});
  REQUIRE(found.size() == 1);
  CHECK(found[0]["range"]["start"] == position(1, 10));
}

TEST_CASE("explain names an unknown code as it was written") {
  const Sandbox box;
  CHECK_THAT(box.flowc({"explain", "limit_exceeded"}).err, Contains("`limit_exceeded`"));
}

TEST_CASE("a file's name may need escaping") {
  Editor editor;
  editor.box.write("é b/lib.flow", "const y = nothing");
  CHECK(editor.open("%C3%A9%20b/a.flow", "import \"./lib.flow\"").empty());
  CHECK(editor.diagnostics("%C3%A9%20b/lib.flow").size() == 1);
}

}  // namespace flow::test
