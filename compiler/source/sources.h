#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

enum class FileId : std::uint32_t {};

/// Bytes of a file's text, the end excluded.
struct Span {
  FileId file{};
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] Span to(Span last) const { return {file, begin, last.end}; }
  [[nodiscard]] Span at_start() const { return {file, begin, begin}; }
  [[nodiscard]] Span at_end() const { return {file, end, end}; }

  friend auto operator<=>(const Span&, const Span&) = default;
};

struct Width {
  std::uint32_t characters = 0;
  std::uint32_t utf16_units = 0;

  [[nodiscard]] Width and_then(std::string_view text) const;
};

class SourceFile {
 public:
  SourceFile(std::string path, std::string_view text);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Without a byte order mark, and otherwise as it was saved.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Lines count from 0 here, and end in LF, CRLF or CR.
  [[nodiscard]] std::uint32_t line_of(std::uint32_t offset) const;
  [[nodiscard]] std::uint32_t line_start(std::uint32_t line) const { return line_starts_[line]; }
  [[nodiscard]] std::uint32_t line_count() const;
  /// Without its line break.
  [[nodiscard]] std::string_view line_text(std::uint32_t line) const;
  /// The text on an offset's line that comes before it.
  [[nodiscard]] std::string_view line_before(std::uint32_t offset) const;
  /// The width of that text, which takes no longer to find on a long line.
  [[nodiscard]] Width column_of(std::uint32_t offset) const;

  /// The declaration that the compiler wrote this file for, if a user did not.
  std::optional<Span> expanded_from;

 private:
  [[nodiscard]] Width width_up_to(std::uint32_t offset) const;

  std::string path_;
  std::string text_;
  std::vector<std::uint32_t> line_starts_{0};
  std::vector<Width> before_blocks_{Width()};  // Of the text before each block of it.
};

class Sources {
 public:
  FileId add(SourceFile file);
  const SourceFile& operator[](FileId id) const { return files_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::size_t size() const { return files_.size(); }

  [[nodiscard]] std::string_view text(Span span) const;
  /// The span itself, or for generated text the declaration that it came from.
  [[nodiscard]] Span as_written(Span span) const;
  /// "refund.flow:9:15", with the column in characters.
  [[nodiscard]] std::string location(Span span) const;

 private:
  std::deque<SourceFile> files_;
};

}  // namespace flow
