// Arithmetic, comparison and durations.
#include <algorithm>

#include "vm/base/json.h"
#include "vm/base/limits.h"
#include "vm/base/natives.h"
#include "vm/base/time.h"

namespace flow::natives {
namespace {

[[noreturn]] void int_overflow(Operands in, char sign) {
  fail("overflow", "{} {} {} does not fit an int", in[0].integer(), sign, in[1].integer());
}

}  // namespace

Value add_int(Operands in) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(in[0].integer(), in[1].integer(), &result)) int_overflow(in, '+');
  return result;
}

Value subtract_int(Operands in) {
  std::int64_t result = 0;
  if (__builtin_sub_overflow(in[0].integer(), in[1].integer(), &result)) int_overflow(in, '-');
  return result;
}

Value multiply_int(Operands in) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(in[0].integer(), in[1].integer(), &result)) int_overflow(in, '*');
  return result;
}

Value remainder_int(Operands in) {
  // The processor traps on 0, and on -1 with the lowest int.
  return in[1].integer() > 0 ? Value(in[0].integer() % in[1].integer()) : remainder(in);
}

Value add(Operands in) { return in[0].number() + in[1].number(); }
Value subtract(Operands in) { return in[0].number() - in[1].number(); }
Value multiply(Operands in) { return in[0].number() * in[1].number(); }
Value divide(Operands in) { return in[0].number() / in[1].number(); }
Value remainder(Operands in) { return in[0].number() % in[1].number(); }

Value equal(Operands in) { return in[0] == in[1]; }
Value invert(Operands in) { return !in[0].is_true(); }

Value less(Operands in) {
  using enum Value::Kind;
  if (in[0].is(Int) && in[1].is(Int)) return in[0].integer() < in[1].integer();
  if (in[0].is_number() && in[1].is_number()) return in[0].number() < in[1].number();
  return in[0].text() < in[1].text();
}

Value to_millis(Operands in) { return parse_duration(in[0].text()).value_or(0); }

Value to_duration(Operands in) {
  const auto length = in[0].number().round(0).to_integer().value_or(-1);
  if (length < 0 || length > limits::kDurationMs) {
    fail("overflow", "a duration lies between 0 and 100 years, and {}ms does not", preview(in[0]));
  }
  return format_duration(length);
}

Value round(Operands in) { return in[0].number().round(in[1].integer()); }
Value floor(Operands in) { return in[0].number().floor(); }
Value ceil(Operands in) { return in[0].number().ceil(); }
Value abs(Operands in) { return std::max(in[0].number(), Decimal() - in[0].number()); }

Value to_int(Operands in) {
  if (!in[0].is(Value::Kind::Int)) fail("overflow", "{} does not fit an int", preview(in[0]));
  return in[0];
}

Value fixed(Operands in) {
  constexpr std::int64_t kMostPlaces = 18;
  const auto places = static_cast<std::size_t>(std::clamp(in[1].integer(), {}, kMostPlaces));
  Decimal scaled = in[0].number();
  for (std::size_t i = 0; i < places; ++i) scaled = scaled * Decimal(10);
  const auto units = scaled.round(0).to_integer();
  if (!units) fail("overflow", "{} has too many digits for {} places", preview(in[0]), places);
  const bool negative = *units < 0;
  auto digits = fmt::format("{:0>{}}", std::to_string(*units).substr(negative ? 1 : 0), places + 1);
  if (places > 0) digits.insert(digits.size() - places, ".");
  return (negative ? "-" : "") + digits;
}

}  // namespace flow::natives
