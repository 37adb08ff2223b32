#pragma once

#include "vm/store/database.h"

namespace flow::sql {

/// A lock on one byte of a file beside the database, which the system drops when its process dies.
/// Null while another holds it. A database with no file is nobody else's, and needs no lock.
std::unique_ptr<Lease> try_file_lease(const std::string& database, std::string_view name);

}  // namespace flow::sql
