#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace flow::reports {

/// Writes each byte of `special` as `notation` does its number: "%{:02X}" or "&#{};".
inline std::string escape(std::string_view text, std::string_view special,
                          fmt::format_string<unsigned> notation) {
  std::string escaped;
  for (const char byte : text) {
    if (special.contains(byte)) {
      escaped += fmt::format(notation, static_cast<unsigned>(byte));
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

}  // namespace flow::reports
