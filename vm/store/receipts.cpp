#include "vm/store/receipts.h"

namespace flow {
namespace {

constexpr std::string_view kPurpose = "receipt";

}  // namespace

void Receipts::add(const Receipt& receipt, const SigningKey& signer) {
  WireWriter body;
  body.write(receipt);
  database_.run("INSERT INTO receipts VALUES (?1, ?2, ?3, ?4)",
                {receipt.start, receipt.commits, sql::Bytes{body.bytes},
                 sql::Bytes{signer.sign(kPurpose, body.bytes)}});
}

void Receipts::remove(std::int64_t start) {
  database_.run("DELETE FROM receipts WHERE start = ?1", {start});
}

std::vector<Receipt> Receipts::genuine(const LogEntry& last, std::optional<std::int64_t> start) {
  std::vector<Receipt> found;
  const auto keep_if_genuine = [&](const sql::Row& row) {
    const auto body = row.bytes(1);
    if (!last.key.verifies(kPurpose, body, row.bytes(2))) return;
    auto receipt = WireReader(body).take<Receipt>();
    if (receipt.store == last.store && receipt.start == row.integer(0))
      found.push_back(std::move(receipt));
  };
  database_.run(
      "SELECT start, body, signature FROM receipts WHERE start BETWEEN ?1 AND ?2 "
      "AND NOT EXISTS (SELECT 1 FROM log WHERE late <> 0 AND log.start = receipts.start) ORDER BY "
      "start",
      {start.value_or(0), start.value_or(std::numeric_limits<std::int64_t>::max())},
      keep_if_genuine);
  return found;
}

}  // namespace flow
