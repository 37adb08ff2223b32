#pragma once

#include <functional>
#include <memory>

#include "vm/bytecode/compiler.h"
#include "vm/operations/config.h"
#include "vm/runtime/driver.h"

namespace flow {

/// What every operation works with.
class Workspace {
 public:
  using MakeOutside = std::function<std::unique_ptr<Outside>(const Config&)>;

  Workspace(Config settings, Clock& time, const Compiler* source_compiler, MakeOutside make_outside)
      : config(std::move(settings)),
        clock(time),
        compiler(source_compiler),
        make_outside_(std::move(make_outside)) {}

  /// Made on first use.
  Store& store();
  /// For an operation that has no reason to make one. Throws `not_found`.
  Store& existing_store();
  [[nodiscard]] bool has_store() const;
  [[nodiscard]] std::string key_path() const {
    return config.key.empty() ? config.store + ".key" : config.key;
  }
  Outside& outside();
  /// Throws `writes_held` in a restored store that is not released.
  void require_released();
  /// Throws the same, unless nothing can write.
  std::unique_ptr<Driver> driver(bool can_write = true);

  Config config;
  Clock& clock;
  const Compiler* compiler;
  std::function<void(std::string_view run, Millis length)> on_pause;
  /// Where a scheduler drives the runs, an operation only commits its own part.
  bool only_commits = false;
  /// In place of the store that the config names.
  std::function<std::unique_ptr<Store>()> open_store;

 private:
  std::unique_ptr<Store> store_;
  MakeOutside make_outside_;
  std::unique_ptr<Outside> outside_;
};

/// A bundle as it is, or a .flow file compiled.
ProgramRef load_target(const Compiler& compiler, const std::string& path);

}  // namespace flow
