// The store's SQL is written once, for SQLite. This says the same to PostgreSQL.
#pragma once

#include <string>
#include <string_view>

namespace flow::sql {

std::string postgres_statement(std::string_view statement);
/// Only for the scripts of this folder: it knows their few forms and no others.
std::string postgres_schema(std::string_view schema);

/// PostgreSQL's text cannot hold NUL. This escape keeps the order of texts.
std::string escape_nul(std::string_view text);
std::string unescape_nul(std::string_view text);

}  // namespace flow::sql
