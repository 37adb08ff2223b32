#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace flow::tables {

inline constexpr std::size_t kChunkBytes = 65'536;

/// A file or a pipe, copied to a nameless temporary file as far as it has been read, so that it can
/// be read again and is the same each time.
class Spool {
 public:
  explicit Spool(const std::string& path);

  /// Shorter than `bytes` only at the end.
  std::string read(std::size_t offset, std::size_t bytes);
  /// Copies all that is left.
  std::FILE* whole();

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  void copy_chunk();

  std::string path_;
  File source_;  // Null once it has ended.
  File copy_;
  std::size_t copied_ = 0;
};

}  // namespace flow::tables
