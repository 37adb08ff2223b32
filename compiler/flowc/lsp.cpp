#include <unistd.h>

#include "compiler/flowc/commands.h"
#include "compiler/lsp/server.h"

namespace flow::flowc {

Command lsp_command() {
  return {
      "lsp",
      "Serve an editor, on standard input and output",
      {{"--stdio", Count::Flag, "Changes nothing; some editors always pass it"}},
      [](const Invocation&) { return lsp::serve(STDIN_FILENO, stdout) ? Exit::Ok : Exit::Failed; }};
}

}  // namespace flow::flowc
