#pragma once

#include "vm/base/text.h"

namespace flow::mcp {

/// Reads `text/event-stream` as it grows.
class EventStream {
 public:
  /// The data of each event that `body` has completed since the last call.
  Names new_events(std::string_view body) {
    Names events;
    for (; scanned_ < body.size(); ++scanned_) {
      const char byte = body[scanned_];
      if (byte != '\r' && byte != '\n') continue;
      const bool ends_crlf = byte == '\n' && scanned_ > 0 && body[scanned_ - 1] == '\r';
      const auto line = body.substr(line_start_, scanned_ - line_start_);
      if (!ends_crlf) read_line(line_start_ == 0 ? without_bom(line) : line, events);
      line_start_ = scanned_ + 1;
    }
    return events;
  }

 private:
  void read_line(std::string_view line, Names& events) {
    constexpr std::string_view kData = "data:";
    if (line.starts_with(kData)) data_.append(line.substr(kData.size())).push_back('\n');
    if (!line.empty()) return;
    if (!trim(data_).empty()) events.push_back(data_);
    data_.clear();
  }

  std::size_t scanned_ = 0;
  std::size_t line_start_ = 0;
  std::string data_;
};

}  // namespace flow::mcp
