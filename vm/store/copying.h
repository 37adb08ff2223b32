// A whole store, from one database into another of either kind.
#pragma once

#include "vm/store/database.h"

namespace flow {

/// What its tables and indexes take up now, without reading them. A copy is about as large.
std::uint64_t bytes_in_use(sql::Database& database);

/// `to` must be new. Both need a transaction.
void copy_store(sql::Database& from, sql::Database& to);
void copy_rows(sql::Database& from, sql::Database& to, std::string_view table,
               std::string_view columns = "");

}  // namespace flow
