#include <algorithm>
#include <nlohmann/json.hpp>

#include "vm/base/json.h"
#include "vm/base/limits.h"
#include "vm/base/text.h"

namespace flow {
namespace {

/// Builds a Value from nlohmann's SAX events, which carry a number's own digits.
class Builder {
 public:
  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<std::int64_t>(value) ? add(value) : number_float(0, std::to_string(value));
  }
  bool number_float(double /*rounded*/, const std::string& digits) {
    return add(or_fail(Decimal::parse(digits)));
  }
  bool string(std::string& text) { return add(std::move(text)); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool key(std::string& name) {
    open_.back().fields.push_back({std::move(name), {}});
    return true;
  }

  bool end_array() { return add(close().items); }
  bool end_object() {
    auto fields = close().fields;
    std::ranges::sort(fields, key_less, &Field::name);
    if (const auto twice = std::ranges::adjacent_find(fields, {}, &Field::name);
        twice != fields.end()) {
      fail("invalid_json", "the key {} appears twice in one object", preview(twice->name));
    }
    return add(Value::record(std::move(fields)));
  }

  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                          const nlohmann::json::exception& cause) {
    // Drops the library's "[json.exception.parse_error.101] ".
    const std::string_view text = cause.what();
    fail("invalid_json", "{}", printable(shorten(text.substr(text.find("] ") + 2), 240)));
  }

  Value take() { return within_limits(std::move(result_)); }

 private:
  struct Container {
    List items;
    Fields fields;
  };

  bool open() {
    if (open_.size() == limits::kValueDepth) {
      fail("too_large", "it is nested deeper than the limit of {} levels", limits::kValueDepth);
    }
    open_.emplace_back();
    return true;
  }

  Container close() {
    auto container = std::move(open_.back());
    open_.pop_back();
    return container;
  }

  bool add(Value value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (open_.back().fields.empty()) {
      open_.back().items.push_back(std::move(value));
    } else {
      open_.back().fields.back().value = std::move(value);
    }
    return true;
  }

  std::vector<Container> open_;
  Value result_;
};

}  // namespace

Result<Value> parse_json(std::string_view text) {
  return attempt([&] {
    require_size(text.size());
    // The library takes a NUL for the end of the text, and would drop what follows.
    if (text.contains('\0')) fail("invalid_json", "it holds a NUL byte; save it as UTF-8 text");
    Builder builder;
    nlohmann::json::sax_parse(text.begin(), text.end(), &builder);
    return builder.take();
  });
}

}  // namespace flow
