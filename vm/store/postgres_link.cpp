#include "vm/store/postgres_link.h"

#include <endian.h>

#include <array>
#include <bit>
#include <deque>

#include "vm/base/error.h"
#include "vm/base/limits.h"
#include "vm/base/pattern.h"
#include "vm/base/text.h"
#include "vm/store/location.h"
#include "vm/store/postgres_dialect.h"

namespace flow::sql {
namespace {

// From the catalogue pg_type.
constexpr Oid kUnknown = 0;
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* answer, int row) : answer_(answer), row_(row) {}

  /// Booleans and integers of each width are all big-endian.
  [[nodiscard]] std::optional<std::int64_t> number(int column) const override {
    if (is_null(column)) return std::nullopt;
    std::uint64_t bits = 0;
    for (const char byte : view(column)) bits = (bits << 8U) | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(bits);
  }

  [[nodiscard]] std::string bytes(int column) const override {
    return PQftype(answer_, column) == kText ? unescape_nul(view(column))
                                             : std::string(view(column));
  }

  [[nodiscard]] std::vector<Parameter> values() const override {
    std::vector<Parameter> all;
    for (int column = 0; column < PQnfields(answer_); ++column) {
      switch (is_null(column) ? kUnknown : PQftype(answer_, column)) {
        case kText: all.emplace_back(texts_.emplace_back(bytes(column))); break;
        case kBytea: all.emplace_back(Bytes{view(column)}); break;
        default: all.emplace_back(number(column));
      }
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_null(int column) const { return PQgetisnull(answer_, row_, column) != 0; }
  [[nodiscard]] std::string_view view(int column) const {
    return {PQgetvalue(answer_, row_, column),
            static_cast<std::size_t>(PQgetlength(answer_, row_, column))};
  }

  const PGresult* answer_;
  int row_;
  mutable std::deque<std::string> texts_;
};

void visit_rows(const PGresult* answer, const OnRow& on_row) {
  for (int row = 0; on_row && row < PQntuples(answer); ++row) on_row(PostgresRow(answer, row));
}

std::pair<Oid, std::optional<std::string>> encode(const Parameter& parameter) {
  if (const auto* number = std::get_if<std::int64_t>(&parameter.value)) {
    const auto bytes = std::bit_cast<std::array<char, sizeof *number>>(htobe64(*number));
    return {kBigint, std::string(bytes.begin(), bytes.end())};
  }
  if (const auto* text = std::get_if<std::string_view>(&parameter.value))
    return {kText, escape_nul(*text)};
  if (const auto* blob = std::get_if<Bytes>(&parameter.value))
    return {kBytea, std::string(blob->bytes)};
  return {kUnknown, std::nullopt};
}

std::string_view field_of(const PGresult* answer, int field) {
  const char* text = PQresultErrorField(answer, field);
  return text == nullptr ? "" : text;
}

}  // namespace

PostgresLink::PostgresLink(std::string url, std::string settings)
    : url_(std::move(url)), settings_(std::move(settings)) {
  // libpq's own message would quote the URL, password and all.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url_.c_str(), nullptr), PQconninfoFree);
  // So would its message about a host, if a sign in the password made it take a part for one.
  if (!parsed || !matches(R"(^\w+://([^@/?]*@)?[^@]*$)", url_)) {
    fail("invalid_config",
         "the store's URL is not like postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
         "percent-encode any @ / ? or % in its parts");
  }
}

bool PostgresLink::is_alive() {
  // The server's last words come first, and then the end.
  return connection_ && PQconsumeInput(connection_.get()) != 0 &&
         PQconsumeInput(connection_.get()) != 0;
}

void PostgresLink::connect() {
  // What the URL says overrides what stands before it here.
  const std::array<const char*, 6> keys{"connect_timeout",           "tcp_user_timeout",
                                        "fallback_application_name", "dbname",
                                        "client_encoding",           nullptr};
  const std::array<const char*, 6> values{"5", "15000", "flowvm", url_.c_str(), "UTF8", nullptr};
  prepared_.clear();
  discard_queue();
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK) fail_with(nullptr);
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  script(settings_);
}

void PostgresLink::queue(std::string_view statement, std::span<const Parameter> parameters) {
  auto& queued = queue_.emplace_back(std::string(statement), std::vector<Oid>(),
                                     std::vector<std::optional<std::string>>());
  queued_bytes_ += statement.size();
  for (const auto& parameter : parameters) {
    auto [type, value] = encode(parameter);
    queued_bytes_ += value ? value->size() : 0;
    queued.types.push_back(type);
    queued.values.push_back(std::move(value));
  }
}

bool PostgresLink::is_full() const { return queued_bytes_ > limits::kMiB; }

void PostgresLink::discard_queue() {
  queue_.clear();
  queued_bytes_ = 0;
}

/// A failure here shows among the answers.
void PostgresLink::send(const Queued& queued) {
  const auto count = static_cast<int>(queued.types.size());
  auto& name = prepared_[{queued.statement, queued.types}];
  if (name.empty()) {
    name = fmt::format("s{}", prepared_.size());
    PQsendPrepare(connection_.get(), name.c_str(), postgres_statement(queued.statement).c_str(),
                  count, queued.types.data());
  }
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const auto& value : queued.values) {
    values.push_back(value ? value->data() : nullptr);
    lengths.push_back(value ? static_cast<int>(value->size()) : 0);
  }
  const std::vector<int> formats(values.size(), kBinary);
  PQsendQueryPrepared(connection_.get(), name.c_str(), count, values.data(), lengths.data(),
                      formats.data(), kBinary);
}

void PostgresLink::flush(const OnRow& on_row, const OnRow& on_earlier) {
  if (queue_.empty()) return;
  auto* connection = connection_.get();
  if (PQstatus(connection) != CONNECTION_OK || PQenterPipelineMode(connection) == 0)
    fail_with(nullptr);
  for (const auto& queued : queue_) send(queued);
  discard_queue();
  if (PQpipelineSync(connection) == 0) fail_with(nullptr);
  Answer earlier(nullptr, PQclear);
  Answer last(nullptr, PQclear);
  while (true) {
    Answer answer(PQgetResult(connection), PQclear);
    if (PQstatus(connection) != CONNECTION_OK) fail_with(answer.get());
    if (!answer) continue;  // One follows each statement's answer.
    if (PQresultStatus(answer.get()) == PGRES_PIPELINE_SYNC) break;
    if (PQresultStatus(answer.get()) == PGRES_FATAL_ERROR) fail_with(answer.get());
    if (PQresultStatus(last.get()) == PGRES_TUPLES_OK) earlier = std::move(last);
    last = std::move(answer);
  }
  PQexitPipelineMode(connection);
  visit_rows(earlier.get(), on_earlier);
  visit_rows(last.get(), on_row);
}

void PostgresLink::script(const std::string& text) {
  flush();
  const Answer answer(PQexec(connection_.get(), text.c_str()), PQclear);
  if (PQresultStatus(answer.get()) == PGRES_FATAL_ERROR) fail_with(answer.get());
}

bool PostgresLink::take_notifications() {
  bool from_another = false;
  while (auto* notification = PQnotifies(connection_.get())) {
    from_another |= notification->be_pid != PQbackendPID(connection_.get());
    PQfreemem(notification);
  }
  return from_another;
}

/// Closing the connection rolls back, and forgets whatever was half prepared or half answered.
void PostgresLink::fail_with(const PGresult* answer) {
  const std::string state(field_of(answer, PG_DIAG_SQLSTATE));
  std::string detail(field_of(answer, PG_DIAG_MESSAGE_PRIMARY));
  if (detail.empty())
    detail = connection_ ? trim(PQerrorMessage(connection_.get())) : "the connection was lost";
  disconnect();
  const auto store = shown_location(url_);
  const bool is_deadlock = state == "40P01";
  if (state.starts_with("23") || is_deadlock) fail_conflict(store, detail);
  if (state == "55P03") fail_locked(store);
  if (state == "53100") fail_full(store);
  fail("store_error", "cannot use the store {}: {}", store, detail);
}

}  // namespace flow::sql
