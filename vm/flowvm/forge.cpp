#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command forge_command() {
  return {.name = "forge", .summary = "Turn a finished model step into a skill"};
}

}  // namespace flow::flowvm
