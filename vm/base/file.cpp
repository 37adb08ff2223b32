#include "vm/base/file.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "vm/base/limits.h"

namespace flow {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open(const std::string& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), std::fclose};
}

std::unexpected<Error> cannot(std::string_view verb, const std::string& path) {
  return error("file_error", "cannot {} {}: {}", verb, path, std::strerror(errno));
}

bool write_all(const std::string& path, std::string_view bytes) {
  const auto file = open(path, "wbe");
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

Result<std::string> read_file(const std::string& path, std::size_t most_bytes) {
  const auto file = path == "-" ? File(stdin, [](std::FILE*) { return 0; }) : open(path, "rbe");
  if (!file) return cannot("read", path);
  std::string bytes;
  std::array<char, 16 * limits::kKiB> buffer{};
  while (std::feof(file.get()) == 0) {
    bytes.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (std::ferror(file.get()) != 0) return cannot("read", path);
    if (bytes.size() > most_bytes) {
      return error("too_large", "{} is larger than the limit of {} MiB", path,
                   most_bytes / limits::kMiB);
    }
  }
  return bytes;
}

Result<void> write_file(const std::string& path, std::string_view bytes) {
  // Renaming over a device or a pipe would replace it.
  std::error_code missing;
  const bool direct = std::filesystem::is_other(path, missing);
  const auto draft = direct ? path : fmt::format("{}.{}.part", path, getpid());
  if (write_all(draft, bytes) && (direct || std::rename(draft.c_str(), path.c_str()) == 0))
    return {};
  auto problem = cannot("write", path);
  if (!direct) std::filesystem::remove(draft, missing);
  return problem;
}

}  // namespace flow
