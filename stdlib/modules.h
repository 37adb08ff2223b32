#pragma once

#include <span>
#include <string_view>

namespace flow {

struct StdlibModule {
  std::string_view name;  // "human" for std.human.
  std::string_view text;
};

/// The .flow files of this folder, which the build embeds.
std::span<const StdlibModule> stdlib_modules();

}  // namespace flow
