#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command knowledge_command() {
  return {.name = "knowledge", .summary = "Keep the sources that flows read and cite"};
}

}  // namespace flow::flowvm
