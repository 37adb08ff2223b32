#pragma once

#include <map>

#include "compiler/lsp/framing.h"
#include "tests/support/sandbox.h"

namespace flow::test {

/// The real `flowc lsp`, over pipes, on a folder of its own. Columns are UTF-16 units unless
/// `capabilities` offers UTF-8.
class Editor {
 public:
  explicit Editor(const Value& capabilities = Value::record({}), bool initialize = true);
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor();

  void send_bytes(std::string_view bytes) const;
  void notify(std::string_view method, const Value& params) const;
  /// The whole reply, with its `result` or `error`.
  Value call(std::string_view method, const Value& params);
  Value next_reply();
  /// Closes the input, and waits for the server to end.
  Finished finish();

  /// These give the file's diagnostics. A `§` in the text is the cursor, and is taken out.
  List open(const std::string& name, std::string text);
  List change(const std::string& name, const List& changes);
  void close(const std::string& name);
  /// As last published, once the server has caught up.
  List diagnostics(const std::string& name);

  /// A request "textDocument/METHOD" at the cursor; `ask` gives its result and throws on an error.
  Value try_ask(const std::string& method, const Fields& more = {});
  Value ask(const std::string& method, const Fields& more = {});
  /// The file's text, as opened or else as on disk, after these edits.
  [[nodiscard]] std::string edited(const std::string& name, const Value& edits) const;

  [[nodiscard]] std::string uri(const std::string& name) const;
  [[nodiscard]] pid_t process_id() const { return server_.id(); }

  Sandbox box;
  Value cursor;
  Value server_capabilities;

 private:
  Value receive();
  List await_diagnostics(const std::string& name);

  Process server_;
  int to_server_;
  int from_server_;
  lsp::MessageReader reader_;
  bool utf8_ = false;
  std::int64_t serial_ = 0;  // Of requests and versions alike.
  std::string current_;
  std::map<std::string, std::string> opened_;
  std::map<std::string, Value> published_;
};

Value position(std::int64_t line, std::int64_t character);
Value range(const Value& start, const Value& end);
/// One field of each item.
Names each_text(const Value& items, std::string_view field);

}  // namespace flow::test
