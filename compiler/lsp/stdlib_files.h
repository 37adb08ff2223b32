// The stdlib is built into flowc, and an editor can only open files.
#pragma once

#include <string>
#include <string_view>

namespace flow::lsp {

/// Writes a read-only copy of "human.flow" to the user's cache, and gives its path.
std::string stdlib_file(std::string_view file_name);
bool is_stdlib_file(const std::string& path);

}  // namespace flow::lsp
