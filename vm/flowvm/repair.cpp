#include "vm/flowvm/commands.h"

namespace flow::flowvm {

Command repair_command() {
  return {.name = "repair",
          .summary = "Diagnose a failed run, patch its source, and prove the patch"};
}

}  // namespace flow::flowvm
