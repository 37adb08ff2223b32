#pragma once

#include <functional>
#include <memory>

#include "vm/operations/config.h"
#include "vm/runtime/driver.h"

namespace flow {

/// Compiles a .flow file, or throws `source_errors`. The programs supply it, because the VM does
/// not link the compiler.
using Compiler = std::function<ProgramRef(const std::string& path)>;

/// What every operation works with.
class Workspace {
 public:
  using MakeOutside = std::function<std::unique_ptr<Outside>(const Config&)>;

  Workspace(Config settings, Clock& time, Compiler compiler, MakeOutside make_outside)
      : config(std::move(settings)),
        clock(time),
        compile(std::move(compiler)),
        make_outside_(std::move(make_outside)) {}

  /// Made on first use.
  Store& store();
  /// For an operation that has no reason to make one. Throws `not_found`.
  Store& existing_store();
  [[nodiscard]] bool has_store() const;
  Outside& outside();
  std::unique_ptr<Driver> driver();

  Config config;
  Clock& clock;
  Compiler compile;
  std::function<void(std::string_view run, Millis length)> on_pause;
  std::function<std::unique_ptr<sql::Database>(const std::string& path)> open_database =
      sql::open_sqlite;

 private:
  std::unique_ptr<Store> store_;
  MakeOutside make_outside_;
  std::unique_ptr<Outside> outside_;
};

/// A bundle as it is, or a .flow file compiled.
ProgramRef load_target(const Compiler& compile, const std::string& path);

}  // namespace flow
