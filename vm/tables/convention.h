#pragma once

#include <array>
#include <bitset>
#include <optional>

namespace flow::tables {

/// Which of several ways of writing a column follows: the order of a date's parts, or the decimal
/// mark. An option says so, or else the column's own cells do.
template <std::size_t kWays>
class Convention {
 public:
  /// What a cell means in each way, where it means anything.
  template <class T>
  using Readings = std::array<std::optional<T>, kWays>;

  explicit Convention(std::optional<std::size_t> given) : given_(given) { possible_.set(); }

  /// Rules out the ways in which this cell means nothing. Learning a cell again changes nothing.
  template <class T>
  void learn(const Readings<T>& readings) {
    std::bitset<kWays> valid;
    for (std::size_t way = 0; way < kWays; ++way) valid[way] = readings[way].has_value();
    if (valid.any()) possible_ &= valid;
  }

  /// The different things that the cell may mean: one, unless it is invalid or ambiguous.
  template <class T>
  [[nodiscard]] std::pair<const T*, const T*> meanings(const Readings<T>& readings) const {
    std::pair<const T*, const T*> found;
    for (std::size_t way = 0; way < kWays; ++way) {
      // A column that mixes ways settles nothing.
      const bool counts = given_ ? way == *given_ : possible_[way] || possible_.none();
      const auto& reading = readings[way];
      if (!counts || !reading || (found.first && *found.first == *reading)) continue;
      (found.first ? found.second : found.first) = &*reading;
    }
    return found;
  }

 private:
  std::optional<std::size_t> given_;
  std::bitset<kWays> possible_;
};

}  // namespace flow::tables
