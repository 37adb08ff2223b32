#include "vm/executors/transport/secrets.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "vm/base/json.h"
#include "vm/base/natives.h"

namespace flow {
namespace {

// A placeholder such as "x" or "none" is no secret, and removing it would mangle replies.
constexpr std::size_t kShortestSecret = 6;

/// The characters that a secret gives wherever its first whole group of three bytes begins.
std::string base64_core(std::string_view secret, std::size_t skipped) {
  const auto whole = secret.substr(skipped, (secret.size() - skipped) / 3 * 3);
  std::string encoded((whole.size() / 3 * 4) + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(whole.data()),
                  static_cast<int>(whole.size()));
  encoded.pop_back();
  return encoded;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  const auto pieces = split(text, from);
  return join(Names(pieces.begin(), pieces.end()), to);
}

Names spellings_of(const std::string& secret) {
  const auto quoted = to_json(secret);
  const auto in_json = quoted.substr(1, quoted.size() - 2);
  return {secret,
          in_json,
          replaced(in_json, "/", "\\/"),
          natives::url_escape(std::array<Value, 2>{secret, false}).text(),
          base64_core(secret, 0),
          base64_core(secret, 1),
          base64_core(secret, 2)};
}

}  // namespace

Secrets::Secrets(const Config& config) {
  for (const auto* table : {&config.providers, &config.connections}) {
    for (const auto& [name, endpoint] : *table) {
      for (const auto& variable : endpoint.variables()) learn(variable);
    }
  }
  std::erase_if(spellings_, [](const std::string& each) { return each.size() < kShortestSecret; });
  std::ranges::sort(spellings_, [](const auto& a, const auto& b) {
    return std::pair(a.size(), a) > std::pair(b.size(), b);
  });
  spellings_.erase(std::ranges::unique(spellings_).begin(), spellings_.end());
}

void Secrets::learn(const std::string& variable) {
  const char* set = std::getenv(variable.c_str());
  const std::string value(trim(set != nullptr ? set : ""));
  if (value.empty()) return;
  values_[variable] = value;
  // Of "Basic dXNlcg==", a service may echo just the second word.
  for (const auto& secret : {value, value.substr(value.rfind(' ') + 1)}) {
    if (secret.size() >= kShortestSecret)
      std::ranges::move(spellings_of(secret), std::back_inserter(spellings_));
  }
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
  for (const auto& spelling : spellings_) {
    if (text.contains(spelling)) text = replaced(text, spelling, "[redacted]");
  }
  return text;
}

Value Secrets::clean_all(const Value& value) const {
  if (spellings_.empty()) return value;
  if (value.is(Value::Kind::Text)) return clean(value.text());
  List items;
  for (const auto& item : value.items()) items.push_back(clean_all(item));
  Fields fields;
  for (const auto& field : value.fields())
    fields.push_back({clean(field.name), clean_all(field.value)});
  if (!items.empty()) return items;
  return fields.empty() ? value : Value::record(std::move(fields));
}

Result<const Endpoint*> find_endpoint(const std::map<std::string, Endpoint>& table,
                                      std::string_view what, const std::string& name) {
  if (const auto found = table.find(name); found != table.end()) return &found->second;
  Names known;
  for (const auto& entry : table) known.push_back(entry.first);
  return error("invalid_config", "flow.yaml has no {} named `{}`{}", what, name,
               did_you_mean(name, known));
}

}  // namespace flow
