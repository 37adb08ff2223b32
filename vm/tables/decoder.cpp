#include "vm/tables/decoder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "vm/tables/rows.h"

namespace flow::tables {
namespace {

using namespace std::string_view_literals;

struct Mark {
  std::string_view bytes;
  std::string_view encoding;
};

constexpr std::array kMarks{Mark{"\xEF\xBB\xBF", "UTF-8"}, Mark{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                            Mark{"\0\0\xFE\xFF"sv, "UTF-32BE"}, Mark{"\xFF\xFE", "UTF-16LE"},
                            Mark{"\xFE\xFF", "UTF-16BE"}};

}  // namespace

Decoder::Decoder(Spool& spool, const std::optional<std::string>& encoding)
    : spool_(spool), encoding_(encoding.value_or("UTF-8")) {
  const auto head = spool.read(0, 4);
  const auto* mark =
      std::ranges::find_if(kMarks, [&](const Mark& each) { return head.starts_with(each.bytes); });
  if (mark != kMarks.end()) {
    encoding_ = mark->encoding;
    offset_ = mark_bytes_ = mark->bytes.size();
  }
  if (encoding_ == "UTF-8") return;
  auto* converter = iconv_open("UTF-8", encoding_.c_str());
  if (std::bit_cast<std::intptr_t>(converter) == -1) {
    refuse("--encoding: `{}` is unknown; `iconv --list` prints the names", shorten(encoding_));
  }
  converter_.reset(converter);
}

void Decoder::rewind() {
  if (converter_) iconv(converter_.get(), nullptr, nullptr, nullptr, nullptr);
  offset_ = mark_bytes_;
  decoded_.clear();
  consumed_ = 0;
  after_return_ = false;
}

std::string Decoder::decode_chunk() {
  auto raw = spool_.read(offset_, kChunkBytes);
  if (!converter_ || raw.empty()) {
    offset_ += raw.size();
    return raw;
  }
  std::string text(kChunkBytes, '\0');
  auto* in = raw.data();
  auto* out = text.data();
  auto unread = raw.size();
  auto room = text.size();
  // It stops before a character that is cut off or invalid, with which the next chunk begins.
  iconv(converter_.get(), &in, &unread, &out, &room);
  if (unread == raw.size()) {
    ++offset_;
    return "\xFF";
  }
  offset_ += raw.size() - unread;
  text.resize(text.size() - room);
  return text;
}

void Decoder::unify_line_endings() {
  if (!after_return_ && !decoded_.contains('\r')) return;
  auto kept = decoded_.begin();
  for (const char byte : decoded_) {
    if (byte != '\n' || !after_return_) *kept++ = byte == '\r' ? '\n' : byte;
    after_return_ = byte == '\r';
  }
  decoded_.erase(kept, decoded_.end());
}

std::string_view Decoder::peek() {
  while (consumed_ == decoded_.size()) {
    const auto before = offset_;
    decoded_ = decode_chunk();
    consumed_ = 0;
    if (offset_ == before) break;
    unify_line_endings();
  }
  return std::string_view(decoded_).substr(consumed_);
}

std::string_view Decoder::peek_line() {
  const auto rest = peek();
  return rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
}

void Decoder::refuse_encoding(std::string_view place) const {
  if (mark_bytes_ > 0) refuse("{}: the file is marked as {}, and this is not", place, encoding_);
  refuse(
      "{}: this is not {} text, or holds a zero byte; name the file's encoding, as in --encoding "
      "windows-1252 or "
      "--encoding utf-16le",
      place, encoding_);
}

bool is_text(std::string_view bytes) {
  const auto is_plain = [](char byte) { return static_cast<signed char>(byte) > 0; };
  return std::ranges::all_of(bytes, is_plain) ||
         (!bytes.contains('\0') && !find_invalid_utf8(bytes));
}

}  // namespace flow::tables
