#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command batch_command() {
  return {.name = "batch", .summary = "Start one run for each row of a table"};
}

}  // namespace flow::flowvm
