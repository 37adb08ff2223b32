#include "vm/store/faults.h"

#include "vm/core/state.h"

namespace flow {
namespace {

FaultRow read_fault(const sql::Row& row) {
  return {row.bytes(0), row.bytes(1), row.bytes(2), row.bytes(3), row.bytes(4),    row.bytes(5),
          row.bytes(6), row.bytes(7), row.bytes(8), row.bytes(9), row.integer(10), row.integer(11)};
}

}  // namespace

void Faults::add(const FaultRow& fault) {
  constexpr auto kEnd = std::numeric_limits<std::int64_t>::max();
  database_.run(
      "INSERT INTO faults VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, "
      "coalesce((SELECT origin FROM runs WHERE id = ?13), ?13), ?14)",
      {fault.run, fault.behaviour, fault.checksum, fault.file, fault.flow, fault.site,
       fault.fault_class, fault.callee, fault.aim, fault.address, fault.event, fault.time,
       root_of(fault.run), notary_.entry_covering(fault.run, kEnd)});
}

std::optional<FaultRow> Faults::of_run(std::string_view run) {
  return database_.one("SELECT * FROM faults WHERE run = ?1", {run}, read_fault);
}

std::vector<FaultRow> Faults::independent(std::string_view behaviour, std::uint64_t first_entry) {
  return database_.all(
      "SELECT * FROM faults WHERE run IN (SELECT min(run) FROM faults WHERE behaviour = ?1 AND "
      "entry >= ?2 GROUP BY site, class, callee, address, family) ORDER BY entry, run",
      {behaviour, first_entry}, read_fault);
}

std::vector<FaultRow> Faults::distinct() {
  return database_.all(
      "SELECT * FROM faults WHERE run IN (SELECT min(run) FROM faults GROUP BY behaviour, class, "
      "aim) ORDER BY entry DESC",
      {}, read_fault);
}

}  // namespace flow
