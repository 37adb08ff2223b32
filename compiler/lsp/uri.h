#pragma once

#include <string>
#include <string_view>

namespace flow::lsp {

std::string uri_from_path(std::string_view path);
/// A buffer that is no file, such as `untitled:1`, gets a path of its own at which there is none.
std::string path_from_uri(std::string_view uri);

}  // namespace flow::lsp
