#include "vm/operations/config.h"

#include <filesystem>

#include "vm/base/conform.h"
#include "vm/base/file.h"
#include "vm/base/limits.h"
#include "vm/intake/document.h"

namespace flow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultStore = ".flow/store.db";

TypeRef optional(Type::Kind kind) { return optional_of(basic_type(kind)); }

/// A record with one field for each name that the user has chosen.
TypeRef table_of(const Value& entries, const TypeRef& entry) {
  std::vector<Member> members;
  for (const auto& field : entries.fields()) members.push_back({field.name, entry});
  return optional_of(record_of(std::move(members)));
}

TypeRef config_type(const Value& untyped) {
  const auto text = optional(Type::Kind::String);
  const auto provider = record_of(
      {{"api", optional_of(enum_of({"openai-responses", "openai-chat", "anthropic-messages"}))},
       {"base_url", text},
       {"key_env", text}});
  const auto connection = record_of({{"base_url", text}, {"bearer_env", text}});
  return record_of({{"store", text},
                    {"providers", table_of(untyped["providers"], provider)},
                    {"connections", table_of(untyped["connections"], connection)}});
}

std::optional<fs::path> find_config() {
  std::error_code unreadable;
  for (auto folder = fs::current_path(unreadable); !folder.empty(); folder = folder.parent_path()) {
    if (fs::exists(folder / "flow.yaml", unreadable))
      return fs::proximate(folder / "flow.yaml", unreadable);
    if (folder == folder.root_path()) break;
  }
  return std::nullopt;
}

Value read_config(const fs::path& path) {
  const Document document{or_fail(read_file(path, limits::kSourceBytes)), path,
                          Document::Format::Yaml};
  if (trim(without_bom(document.text)).empty()) return {};
  const auto untyped = document.parse(*basic_type(Type::Kind::Json));
  if (untyped.is_null()) return {};
  const auto type = config_type(untyped);
  return conform_or_fail(document.parse(*type), *type, Strictness::Exact, "", path.string());
}

}  // namespace

Config Config::load(const std::optional<std::string>& path) {
  const auto file = path ? std::optional<fs::path>(*path) : find_config();
  if (!file) return {.store = std::string(kDefaultStore)};
  const auto settings = attempt([&] { return read_config(*file); });
  if (!settings) fail("invalid_config", "{}", settings.error().message);

  const auto& named = (*settings)["store"].text();
  const auto store = named.contains("://")
                         ? fs::path(named)
                         : file->parent_path() / (named.empty() ? kDefaultStore : named);
  return {store, (*settings)["providers"], (*settings)["connections"]};
}

}  // namespace flow
