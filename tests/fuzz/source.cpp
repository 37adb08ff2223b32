// Any bytes as a .flow file: it either gets an error that can be shown, or becomes a bundle.
#include "compiler/emit/compile.h"
#include "compiler/source/render.h"
#include "tests/fuzz/support.h"

namespace flow::fuzz {

void try_input(std::string_view bytes) {
  const auto read = [&](const std::string& path) -> Result<std::string> {
    if (path == "main.flow") return std::string(bytes);
    return error("file_error", "there is no {}", path);
  };
  auto checked = or_fail(check_file("main.flow", read));
  const auto program = emit_program(checked, Tests::With);
  FLOW_CHECK((program == nullptr) == checked.has_errors());
  if (program) require_loads(*program);
  for (const auto& diagnostic : checked.diagnostics.sorted()) {
    render(diagnostic, checked.sources, {});
    require_json(to_value(diagnostic, checked.sources));
  }
}

}  // namespace flow::fuzz
