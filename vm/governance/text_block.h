#pragma once

#include <string>
#include <string_view>

namespace flow {

/// Trimmed UTF-8 text as the source of a property's value. Nothing in it is code or invisible.
std::string text_block(std::string_view text);

}  // namespace flow
