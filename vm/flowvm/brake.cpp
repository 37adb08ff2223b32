#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command brake_command() {
  return {.name = "brake", .summary = "See and release what repeated faults have stopped"};
}

}  // namespace flow::flowvm
