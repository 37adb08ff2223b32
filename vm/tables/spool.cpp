#include "vm/tables/spool.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "vm/tables/rows.h"

namespace flow::tables {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void copy_failed() {
  refuse("cannot keep a temporary copy of the table: {}", last_error());
}

}  // namespace

Spool::Spool(const std::string& path)
    : path_(path),
      source_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"),
              &std::fclose),
      copy_(nullptr, &std::fclose) {
  if (!source_) refuse("cannot read {}: {}", path_, last_error());
  copy_.reset(std::tmpfile());
  if (!copy_) copy_failed();
}

void Spool::copy_chunk() {
  std::string chunk(kChunkBytes, '\0');
  const auto bytes = std::fread(chunk.data(), 1, chunk.size(), source_.get());
  if (std::ferror(source_.get()) != 0) refuse("cannot read {}: {}", path_, last_error());
  if (bytes < chunk.size()) source_.reset();
  copied_ += bytes;
  if (copied_ > limits::kUnpackedSheetBytes) {
    refuse("the table is larger than the limit of {} MiB",
           limits::kUnpackedSheetBytes / limits::kMiB);
  }
  if (std::fwrite(chunk.data(), 1, bytes, copy_.get()) != bytes || std::fflush(copy_.get()) != 0) {
    copy_failed();
  }
}

std::string Spool::read(std::size_t offset, std::size_t bytes) {
  while (source_ && copied_ < offset + bytes) copy_chunk();
  std::string chunk(bytes, '\0');
  const auto got = pread(fileno(copy_.get()), chunk.data(), bytes, static_cast<off_t>(offset));
  if (got < 0) copy_failed();
  chunk.resize(static_cast<std::size_t>(got));
  return chunk;
}

std::FILE* Spool::whole() {
  while (source_) copy_chunk();
  return copy_.get();
}

}  // namespace flow::tables
