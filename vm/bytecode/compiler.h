#pragma once

#include "vm/bytecode/program.h"

namespace flow {

/// What the VM may ask of the compiler, which it does not link. The two programs supply it.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// As bundles name it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Shows the diagnostics, and throws `source_errors` if any is an error.
  [[nodiscard]] virtual ProgramRef compile(const std::string& path) const = 0;
  /// From the source that a bundle carries, and nothing else. Null if that has errors.
  [[nodiscard]] virtual ProgramRef recompile(const Bundle& bundle) const = 0;
};

}  // namespace flow
