#pragma once

#include "tests/support/project.h"

namespace flow::test {

/// As Sandbox::vm, with a choice of program: "flowvm", or "ablated/GUARD+GUARD".
inline Value vm_with(std::string_view flowvm, const Sandbox& box, Names arguments) {
  arguments.insert(arguments.begin(), {program_path(flowvm), "--json"});
  return Process({std::move(arguments), box.path(), box.environment}).wait().json();
}

}  // namespace flow::test
