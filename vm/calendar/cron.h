#pragma once

#include <bitset>
#include <chrono>
#include <string_view>

namespace flow {

/// The five fields of a crontab line. It knows nothing of time zones.
class Cron {
 public:
  /// Throws `invalid_schedule`, also for a date that never comes.
  explicit Cron(std::string_view expression);

  [[nodiscard]] bool has_minute(int minute) const { return minutes_[minute]; }
  [[nodiscard]] bool has_hour(int hour) const { return hours_[hour]; }
  [[nodiscard]] bool has_every_hour() const { return hours_.count() == 24; }
  [[nodiscard]] bool has_day(std::chrono::local_days day) const;

 private:
  using Set = std::bitset<60>;

  Set minutes_;
  Set hours_;
  Set days_;
  Set months_;
  Set weekdays_;
  bool either_day_ = false;  // Both the day and the weekday are named, and one is enough.
};

}  // namespace flow
