#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command trigger_command() {
  return {.name = "trigger", .summary = "List and switch the triggers of published flows"};
}

}  // namespace flow::flowvm
