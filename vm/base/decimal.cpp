#include "vm/base/decimal.h"

// clang-format off
#include <bid_conf.h>
#include <bid_functions.h>
// clang-format on

#include <algorithm>
#include <bit>
#include <cctype>

#include "vm/base/text.h"

namespace flow {
namespace {

constexpr _IDEC_round kHalfToEven = BID_ROUNDING_TO_NEAREST;

BID_UINT128 raw(Decimal number) { return std::bit_cast<BID_UINT128>(number); }

Decimal finite(BID_UINT128 bits) {
  if (bid128_isFinite(bits) == 0) fail("overflow", "the number is too large");
  return std::bit_cast<Decimal>(bits);
}

Decimal divisor(Decimal number) {
  if (bid128_isZero(raw(number)) != 0) fail("division_by_zero", "division by zero");
  return number;
}

template <class Operation>
Decimal rounded(Operation operation, Decimal left, Decimal right) {
  _IDEC_flags flags = 0;
  return finite(operation(raw(left), raw(right), kHalfToEven, &flags));
}

bool skip_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || !characters.contains(text.front())) return false;
  text.remove_prefix(1);
  return true;
}

std::size_t skip_digits(std::string_view& text) {
  const auto count = std::min(text.find_first_not_of("0123456789"), text.size());
  text.remove_prefix(count);
  return count;
}

// The library also reads "inf", "nan" and exponents too long for it, so we look first.
bool is_number(std::string_view text) {
  constexpr std::size_t kExponentDigits = 5;
  skip_one_of(text, "-");
  if (skip_digits(text) == 0) return false;
  if (skip_one_of(text, ".") && skip_digits(text) == 0) return false;
  if (skip_one_of(text, "eE")) {
    skip_one_of(text, "+-");
    const auto digits = skip_digits(text);
    if (digits == 0 || digits > kExponentDigits) return false;
  }
  return text.empty();
}

/// `digits` has no zero at either end, and the value is 0.digits times ten to the `point`.
std::string lay_out(std::string digits, int point) {
  const auto length = static_cast<int>(digits.size());
  if (point > 21 || point <= -6) {
    if (length > 1) digits.insert(1, ".");
    return fmt::format("{}e{:+}", digits, point - 1);
  }
  if (point >= length) return digits.append(static_cast<std::size_t>(point - length), '0');
  if (point > 0) return digits.insert(static_cast<std::size_t>(point), ".");
  return "0." + std::string(static_cast<std::size_t>(-point), '0') + digits;
}

}  // namespace

Decimal::Decimal(std::int64_t integer)
    : bits_(std::bit_cast<decltype(bits_)>(bid128_from_int64(integer))) {}

Result<Decimal> Decimal::parse(std::string_view text) {
  constexpr std::size_t kLongest = 100;  // The library's own buffer.
  if (!is_number(text)) return error("invalid_number", "`{}` is not a number", shorten(text));
  std::string terminated(text);
  _IDEC_flags flags = text.size() > kLongest ? BID_INEXACT_EXCEPTION : 0;
  const auto bits =
      flags == 0 ? bid128_from_string(terminated.data(), kHalfToEven, &flags) : BID_UINT128{};
  if (flags != 0 || bid128_isFinite(bits) == 0) {
    return error("invalid_number",
                 "{} cannot be held exactly: a number has at most 34 significant digits",
                 shorten(text));
  }
  return finite(bits);
}

std::string Decimal::to_string() const {
  if (bid128_isZero(raw(*this)) != 0) return "0";
  std::array<char, 64> buffer{};
  _IDEC_flags flags = 0;
  bid128_to_string(buffer.data(), raw(*this), &flags);  // Such as "-1990E-2".
  const std::string text(buffer.data());
  const auto mark = text.find('E');
  std::string digits = text.substr(1, mark - 1);
  const int point = static_cast<int>(digits.size()) + std::stoi(text.substr(mark + 1));
  digits.erase(digits.find_last_not_of('0') + 1);
  return (text.front() == '-' ? "-" : "") + lay_out(std::move(digits), point);
}

std::optional<std::int64_t> Decimal::to_integer() const {
  _IDEC_flags flags = 0;
  const std::int64_t integer = bid128_to_int64_xint(raw(*this), &flags);
  return flags == 0 ? std::optional(integer) : std::nullopt;
}

Decimal Decimal::round(std::int64_t places) const {
  constexpr std::int64_t kWidestExponent = 6'000;
  const auto exponent = static_cast<int>(-std::clamp(places, -kWidestExponent, kWidestExponent));
  _IDEC_flags flags = 0;
  const auto unit = bid128_scalbn(raw(Decimal(1)), exponent, kHalfToEven, &flags);
  const auto result = bid128_quantize(raw(*this), unit, kHalfToEven, &flags);
  // Padding past 34 digits is invalid, and then there was nothing to round away.
  return bid128_isFinite(result) != 0 ? finite(result) : *this;
}

Decimal Decimal::floor() const {
  _IDEC_flags flags = 0;
  return finite(bid128_round_integral_negative(raw(*this), &flags));
}

Decimal Decimal::ceil() const {
  _IDEC_flags flags = 0;
  return finite(bid128_round_integral_positive(raw(*this), &flags));
}

Decimal operator+(Decimal left, Decimal right) { return rounded(bid128_add, left, right); }
Decimal operator-(Decimal left, Decimal right) { return rounded(bid128_sub, left, right); }
Decimal operator*(Decimal left, Decimal right) { return rounded(bid128_mul, left, right); }
Decimal operator/(Decimal left, Decimal right) { return rounded(bid128_div, left, divisor(right)); }

Decimal operator%(Decimal left, Decimal right) {
  _IDEC_flags flags = 0;
  return finite(bid128_fmod(raw(left), raw(divisor(right)), &flags));
}

std::weak_ordering operator<=>(Decimal left, Decimal right) {
  _IDEC_flags flags = 0;
  if (bid128_quiet_less(raw(left), raw(right), &flags) != 0) return std::weak_ordering::less;
  if (bid128_quiet_less(raw(right), raw(left), &flags) != 0) return std::weak_ordering::greater;
  return std::weak_ordering::equivalent;
}

}  // namespace flow
