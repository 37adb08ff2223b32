#include "vm/operations/workspace.h"

#include <filesystem>

#include "vm/base/file.h"
#include "vm/base/limits.h"

namespace flow {

bool Workspace::has_store() const {
  std::error_code unknown;  // Then opening it is tried, which says what is wrong.
  return store_ || config.store.contains("://") || std::filesystem::exists(config.store, unknown) ||
         unknown;
}

Store& Workspace::store() {
  if (config.store.contains("://"))
    fail("invalid_config", "a store is a SQLite file; this flowvm cannot open a URL");
  if (!store_) store_ = std::make_unique<Store>(open_database(config.store));
  return *store_;
}

Store& Workspace::existing_store() {
  if (!has_store())
    fail("not_found", "there is no store at {}; name the right one with --store", config.store);
  return store();
}

Outside& Workspace::outside() {
  if (!outside_) outside_ = make_outside_(config);
  return *outside_;
}

std::unique_ptr<Driver> Workspace::driver() {
  auto made =
      std::make_unique<Driver>(store(), clock, config, [this]() -> Outside& { return outside(); });
  made->on_pause = on_pause;
  return made;
}

ProgramRef load_target(const Compiler& compile, const std::string& path) {
  if (path.ends_with(".flow")) return compile(path);
  auto bytes = or_fail(read_file(path, limits::kBundleBytes));
  const auto program = Program::load(std::move(bytes));
  if (!program) fail(program.error().code, "{} is {}", path, program.error().message);
  return *program;
}

}  // namespace flow
