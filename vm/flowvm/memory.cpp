#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command memory_command() {
  return {.name = "memory", .summary = "Propose, qualify and decide what runs may recall"};
}

}  // namespace flow::flowvm
