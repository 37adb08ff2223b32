#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command mcp_command() {
  return {.name = "mcp",
          .summary = "Serve published flows as MCP tools, on standard input and output"};
}

}  // namespace flow::flowvm
