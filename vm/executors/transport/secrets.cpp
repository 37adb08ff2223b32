#include "vm/executors/transport/secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "vm/base/base64.h"
#include "vm/base/json.h"

namespace flow {
namespace {

// A placeholder such as "x" or "none" is no secret, and removing it would mangle replies.
constexpr std::size_t kShortestSecret = 6;

/// The characters that a secret gives wherever its first whole group of three bytes begins.
std::string base64_core(std::string_view secret, std::size_t skipped) {
  return to_base64(secret.substr(skipped, (secret.size() - skipped) / 3 * 3));
}

/// Encoders differ in which punctuation they escape and how, so each mark may come in any form.
std::string pattern_of(std::string_view spelling) {
  std::string pattern;
  for (const char byte : spelling) {
    const auto code = static_cast<unsigned char>(byte);
    pattern += std::isalnum(code) != 0
                   ? std::string(1, byte)
                   : fmt::format(R"((?:\\?\x{0:02x}|(?i:\\u00|%)(?i:{0:02x})))", code);
  }
  return pattern;
}

void add_patterns(Names& patterns, const std::string& secret) {
  if (secret.size() < kShortestSecret) return;
  const auto quoted = to_json(secret);
  for (const auto& spelling : {secret, quoted.substr(1, quoted.size() - 2), base64_core(secret, 0),
                               base64_core(secret, 1), base64_core(secret, 2)}) {
    if (spelling.size() >= kShortestSecret) patterns.push_back(pattern_of(spelling));
  }
}

}  // namespace

Secrets::Secrets(const Config& config) {
  for (const auto* table : {&config.providers, &config.connections}) {
    for (const auto& [name, endpoint] : *table) {
      for (const auto& variable : endpoint.variables()) learn(variable);
    }
  }
  find_spellings();
}

Secrets Secrets::with(const std::string& variable, const std::string& key) const {
  auto extended = *this;
  // What it displaces is still a secret.
  if (values_.contains(variable)) extended.values_[variable + " "] = values_.at(variable);
  extended.values_[variable] = key;
  extended.find_spellings();
  return extended;
}

void Secrets::find_spellings() {
  Names patterns;
  for (const auto& [variable, value] : values_) {
    add_patterns(patterns, value);
    // Of "Basic dXNlcg==", a service may echo just the second word.
    if (value.contains(' ')) add_patterns(patterns, value.substr(value.rfind(' ') + 1));
  }
  if (patterns.empty()) return;
  RE2::Options options(RE2::Latin1);
  options.set_longest_match(true);
  options.set_log_errors(false);  // Its log would show the pattern.
  spellings_ = std::make_shared<const RE2>(join(patterns, "|"), options);
  if (!spellings_->ok()) fail("invalid_config", "the secrets that flow.yaml names are too long");
}

void Secrets::learn(const std::string& variable) {
  const char* set = std::getenv(variable.c_str());
  const auto value = trim(set != nullptr ? set : "");
  if (!value.empty()) values_[variable] = value;
}

Result<std::string> Secrets::get(const std::string& variable) const {
  const auto found = values_.find(variable);
  if (found == values_.end())
    return error("credential_missing", "the environment variable {} is not set", variable);
  return found->second;
}

Result<void> Secrets::require_all(const Endpoint& endpoint) const {
  return attempt([&] {
    for (const auto& variable : endpoint.variables()) or_fail(get(variable));
  });
}

Result<Headers> Secrets::headers_for(const Endpoint& endpoint) const {
  return attempt([&] {
    Headers headers(endpoint.headers.begin(), endpoint.headers.end());
    for (const auto& [header, variable] : endpoint.header_env)
      headers.emplace_back(header, or_fail(get(variable)));
    if (!endpoint.bearer_env.empty())
      headers.emplace_back("Authorization", "Bearer " + or_fail(get(endpoint.bearer_env)));
    return headers;
  });
}

std::string Secrets::clean(std::string text) const {
  if (spellings_) RE2::GlobalReplace(&text, *spellings_, "[redacted]");
  return text;
}

Value Secrets::clean_all(const Value& value) const {
  if (!spellings_) return value;
  if (value.is(Value::Kind::Text)) return clean(value.text());
  List items;
  for (const auto& item : value.items()) items.push_back(clean_all(item));
  Fields fields;
  for (const auto& field : value.fields())
    fields.push_back({clean(field.name), clean_all(field.value)});
  if (!items.empty()) return items;
  return fields.empty() ? value : Value::record(std::move(fields));
}

}  // namespace flow
