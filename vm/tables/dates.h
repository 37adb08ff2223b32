// Dates and times as people write them.
#pragma once

#include <cctz/civil_time.h>

#include <array>
#include <optional>
#include <string>

namespace flow::tables {

struct WrittenDate {
  /// With the day first, the month first and the year first. All three are the same where the
  /// spelling leaves no choice.
  std::array<std::optional<cctz::civil_day>, 3> readings;
  std::optional<int> second;  // Of the day.
  std::string fraction;       // ".25"
  std::string offset;         // "Z", "+02:00" or nothing.
};

WrittenDate read_date(std::string_view text);
/// "2027-03-28"
std::string iso(cctz::civil_day day);

}  // namespace flow::tables
