#include "vm/store/store.h"

namespace flow {
namespace {

VersionRow read_version(const sql::Row& row) {
  return {row.bytes(0), row.integer(1), row.bytes(2), row.bytes(3), row.count(4)};
}

}  // namespace

void Store::add_version(const VersionRow& version) {
  database_->run(
      "INSERT INTO versions VALUES (?1, ?2, ?3, ?4, ?5)",
      {version.name, version.number, version.checksum, version.fingerprint, version.entry});
}

std::optional<VersionRow> Store::version(std::string_view name,
                                         std::optional<std::int64_t> number) {
  return database_->one(
      "SELECT * FROM versions WHERE name = ?1 AND number = coalesce(?2, number) ORDER BY number "
      "DESC LIMIT 1",
      {name, number}, read_version);
}

std::vector<VersionRow> Store::versions() {
  return database_->all("SELECT * FROM versions ORDER BY name, number DESC", {}, read_version);
}

}  // namespace flow
