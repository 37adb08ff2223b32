#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>

namespace flow::sim {

/// Seeded choices. It uses no standard distribution, because those differ between libraries.
class Dice {
 public:
  explicit Dice(std::uint64_t seed, std::uint64_t stream = 0) : engine_((seed << 20U) ^ stream) {}

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(static_cast<std::size_t>(most - least + 1)));
  }
  bool percent(std::size_t chance) { return below(100) < chance; }

  std::string pick(std::initializer_list<std::string_view> words) {
    return std::string(std::data(words)[below(words.size())]);
  }
  template <class Items>
  const auto& among(const Items& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace flow::sim
