#include "vm/calendar/cron.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "vm/base/error.h"
#include "vm/base/text.h"

namespace flow {
namespace {

namespace chrono = std::chrono;

struct Range {
  std::string_view what;
  int least;
  int most;
  std::string_view names{};  // From `least` on.
};

constexpr Range kMinutes{"minute", 0, 59};
constexpr Range kHours{"hour", 0, 23};
constexpr Range kDays{"day of the month", 1, 31};
constexpr Range kMonths{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"};
constexpr Range kWeekdays{"weekday", 0, 7, "sun mon tue wed thu fri sat"};

int read_number(std::string_view text, const Range& range) {
  const auto names = split(range.names, " ");
  if (const auto named = std::ranges::find(names, text); named != names.end() && !text.empty())
    return range.least + static_cast<int>(named - names.begin());
  int number = 0;
  const auto [rest, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem != std::errc() || rest != text.end() || number < range.least || number > range.most)
    fail("invalid_schedule", "a cron {} is from {} to {}, not `{}`", range.what, range.least,
         range.most, printable(shorten(text)));
  return number;
}

std::pair<int, int> read_span(std::string_view text, const Range& range) {
  if (text == "*") return {range.least, range.most};
  const auto dash = text.find('-');
  const auto first = read_number(text.substr(0, dash), range);
  if (dash == std::string_view::npos) return {first, first};
  const auto end = text.substr(dash + 1);
  const auto last = end == "sun" && first > 0 && range.what == kWeekdays.what
                        ? range.most
                        : read_number(end, range);
  if (last < first) fail("invalid_schedule", "the cron range `{}` runs backwards", shorten(text));
  return {first, last};
}

std::bitset<60> read_field(std::string_view field, const Range& range) {
  std::bitset<60> set;
  for (const auto item : split(field, ",")) {
    const auto slash = item.find('/');
    const auto [first, last] = read_span(item.substr(0, slash), range);
    const bool has_step = slash != std::string_view::npos;
    const auto step = has_step ? read_number(item.substr(slash + 1), {"step", 1, range.most}) : 1;
    if (has_step && first == last)
      fail("invalid_schedule", "a cron step needs `*` or a range before it, as in `{}-{}/{}`",
           first, range.most, step);
    for (auto each = first; each <= last; each += step) set[each] = true;
  }
  return set;
}

Names fields_of(std::string_view expression) {
  static const std::map<std::string_view, std::string_view> kShorthands{{"@hourly", "0 * * * *"},
                                                                        {"@daily", "0 0 * * *"},
                                                                        {"@weekly", "0 0 * * 0"},
                                                                        {"@monthly", "0 0 1 * *"},
                                                                        {"@yearly", "0 0 1 1 *"}};
  auto text = to_lower(trim(expression));
  if (const auto found = kShorthands.find(text); found != kShorthands.end()) text = found->second;
  std::ranges::replace(text, '\t', ' ');
  Names fields;
  for (const auto field : split(text, " ")) {
    if (!field.empty()) fields.emplace_back(field);
  }
  if (fields.size() != 5)
    fail("invalid_schedule",
         "a cron expression has 5 fields (minute, hour, day, month, weekday), and this has {}",
         fields.size());
  return fields;
}

}  // namespace

Cron::Cron(std::string_view expression) {
  const auto fields = fields_of(expression);
  minutes_ = read_field(fields[0], kMinutes);
  hours_ = read_field(fields[1], kHours);
  days_ = read_field(fields[2], kDays);
  months_ = read_field(fields[3], kMonths);
  weekdays_ = read_field(fields[4], kWeekdays);
  if (weekdays_[kWeekdays.most]) weekdays_[0] = true;
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');

  // In 28 years, every date falls on every weekday.
  const chrono::local_days end(chrono::year(2028) / 1 / 1);
  auto day = chrono::local_days(chrono::year(2000) / 1 / 1);
  while (day < end && !has_day(day)) day += chrono::days(1);
  if (day == end) fail("invalid_schedule", "no month of this cron expression has such a day");
}

bool Cron::has_day(chrono::local_days day) const {
  const chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

}  // namespace flow
