#include "vm/repair/unified_diff.h"

#include <algorithm>
#include <ranges>

namespace flow {
namespace {

using Lines = std::vector<std::string_view>;

/// Each with its line break.
Lines lines_of(std::string_view text) {
  Lines lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

template <class Range>
std::size_t in_common(const Range& left, const Range& right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

std::string hunk(const Lines& before, const Lines& after) {
  constexpr std::size_t kContext = 3;
  const auto head = in_common(before, after);
  const auto tail = std::min(in_common(std::views::reverse(before), std::views::reverse(after)),
                             std::min(before.size(), after.size()) - head);
  const auto first = head - std::min(head, kContext);
  const auto unshown = tail - std::min(tail, kContext);
  auto text = fmt::format("@@ -{0},{1} +{0},{2} @@\n", first + 1, before.size() - unshown - first,
                          after.size() - unshown - first);
  const auto add = [&](char mark, const Lines& lines, std::size_t from, std::size_t to) {
    for (const auto line : std::span(lines).subspan(from, to - from)) {
      text += fmt::format("{}{}{}", mark, line,
                          line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  };
  add(' ', before, first, head);
  add('-', before, head, before.size() - tail);
  add('+', after, head, after.size() - tail);
  add(' ', before, before.size() - tail, before.size() - unshown);
  return text;
}

}  // namespace

std::string unified_diff(const std::vector<BundledSource>& before,
                         const std::vector<BundledSource>& after) {
  std::string diff;
  for (std::size_t file = 0; file < before.size(); ++file) {
    const auto& [path, text] = before[file];
    if (text == after.at(file).text) continue;
    diff += fmt::format("--- a/{0}\n+++ b/{0}\n{1}", path,
                        hunk(lines_of(text), lines_of(after[file].text)));
  }
  return diff;
}

}  // namespace flow
