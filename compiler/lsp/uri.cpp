#include "compiler/lsp/uri.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace flow::lsp {
namespace {

constexpr std::string_view kScheme = "file:";

std::string escaped(std::string_view text, std::string_view kept) {
  std::string out;
  for (const char byte : text) {
    const bool plain = llvm::isAlnum(byte) || kept.contains(byte);
    out += plain ? std::string(1, byte) : "%" + llvm::toHex(llvm::StringRef(&byte, 1));
  }
  return out;
}

std::string unescaped(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           llvm::tryGetHexFromNibbles(text[at + 1], text[at + 2], byte);
    out += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return out;
}

}  // namespace

std::string uri_from_path(std::string_view path) {
  return std::string(kScheme) + "//" + escaped(path, "/-._~");
}

std::string path_from_uri(std::string_view uri) {
  if (!uri.starts_with("file:/")) return "/" + escaped(uri, "");
  auto path = uri.substr(kScheme.size());
  if (path.starts_with("//")) path.remove_prefix(std::min(path.find('/', 2), path.size() - 1));
  return (std::filesystem::path("/") / unescaped(path)).lexically_normal();
}

}  // namespace flow::lsp
