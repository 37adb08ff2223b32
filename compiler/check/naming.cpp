#include "compiler/check/naming.h"

#include <filesystem>

namespace flow {

std::string Naming::of(const ir::Callable& callable) {
  const auto& home = checked_.source(checked_.sources.as_written(callable.span).file);
  if (home.from_stdlib && !prefixes_.contains(home.id))
    return fmt::format("std.{}.{}", std::filesystem::path(home.path).stem().string(),
                       callable.name);
  return sees(home.id) ? prefixes_.at(home.id) + callable.name : callable.name;
}

bool Naming::sees(FileId file) {
  for (; !prefixes_.contains(file) && !unread_.empty(); unread_.pop_front()) {
    const auto& prefix = prefixes_.at(unread_.front());
    for (const auto& import : checked_.source(unread_.front()).imports) {
      if (prefixes_.contains(import.file)) continue;
      prefixes_.emplace(import.file, prefix + import.name + ".");
      unread_.push_back(import.file);
    }
  }
  return prefixes_.contains(file);
}

}  // namespace flow
