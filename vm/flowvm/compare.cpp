#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command compare_command() {
  return {.name = "compare", .summary = "Run one flow on several models, without writing"};
}

}  // namespace flow::flowvm
