// What the store needs of a SQL database.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace flow::sql {

struct Bytes {
  std::string_view bytes;
};

/// A value for `?1`, `?2` and so on. It borrows its text.
struct Parameter {
  Parameter(std::nullopt_t /*null*/) {}
  template <std::integral T>
  Parameter(T number) : value(static_cast<std::int64_t>(number)) {}
  Parameter(std::string_view text) : value(text) {}
  Parameter(const std::string& text) : value(std::string_view(text)) {}
  Parameter(Bytes bytes) : value(bytes) {}
  template <class T>
  Parameter(const std::optional<T>& maybe)
      : Parameter(maybe ? Parameter(*maybe) : Parameter(std::nullopt)) {}

  std::variant<std::monostate, std::int64_t, std::string_view, Bytes> value;
};

inline Parameter null_if_empty(std::string_view text) {
  return text.empty() ? Parameter(std::nullopt) : Parameter(text);
}

class Row {
 public:
  virtual ~Row() = default;
  /// Null reads as nothing: no number, and empty bytes.
  [[nodiscard]] virtual std::optional<std::int64_t> number(int column) const = 0;
  [[nodiscard]] virtual std::string bytes(int column) const = 0;
  /// Every column, as it is stored. They borrow from the row.
  [[nodiscard]] virtual std::vector<Parameter> values() const = 0;
};
using OnRow = std::function<void(const Row&)>;

/// The right to send a run's requests. It ends with this object, or at once with its process.
class Lease {
 public:
  virtual ~Lease() = default;
  /// False once the database has given it to another, as after a stall.
  virtual bool is_held() { return true; }
};

enum class Dialect : std::uint8_t { Sqlite, Postgres };
enum class Access : std::uint8_t { Read, Write };

/// Failures have the codes `store_locked`, `store_full`, `store_conflict` for a broken constraint,
/// and otherwise `store_error`.
class Database {
 public:
  virtual ~Database() = default;

  /// In a transaction, a statement with no `on_row` may fail as late as the commit.
  virtual void execute(std::string_view statement, std::span<const Parameter> parameters,
                       const OnRow& on_row) = 0;
  void run(std::string_view statement, std::initializer_list<Parameter> parameters = {},
           const OnRow& on_row = nullptr) {
    execute(statement, parameters, on_row);
  }
  template <class Read>
  auto all(std::string_view query, std::initializer_list<Parameter> parameters, Read read) {
    std::vector<decltype(read(std::declval<const Row&>()))> found;
    run(query, parameters, [&](const Row& row) { found.push_back(read(row)); });
    return found;
  }
  template <class Read>
  auto one(std::string_view query, std::initializer_list<Parameter> parameters, Read read) {
    auto found = all(query, parameters, read);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  [[nodiscard]] virtual Dialect dialect() const = 0;
  /// Runs a script of schema.h.
  virtual void define(std::string_view schema) = 0;
  virtual bool has_table(std::string_view name) = 0;

  virtual void begin(Access access) = 0;
  /// Durable when it returns.
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;
  /// Changes when another connection has committed: at once for a transaction that writes, and
  /// otherwise soon. It may also change for no reason.
  virtual std::int64_t outside_version() = 0;
  /// Null while another holds it.
  virtual std::unique_ptr<Lease> try_lease(std::string_view name) = 0;
  /// Leaves no trace of deleted rows in the database's files.
  virtual void scrub() = 0;
  /// Writes one moment of the database to an empty file, while others go on using it.
  virtual void copy_to(const std::string& path) = 0;
};

/// Creates the file and its tables where they are missing.
std::unique_ptr<Database> open_sqlite(const std::string& path);
std::unique_ptr<Database> open_in_memory();
/// The same, in the first schema on the connection's search path.
std::unique_ptr<Database> open_postgres(const std::string& url);

}  // namespace flow::sql
