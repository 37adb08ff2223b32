#include "vm/store/notary.h"

#include "vm/ledger/merkle.h"

namespace flow {
namespace {

constexpr std::size_t kStoreIdBytes = 12;

SignedEntry read_entry(const sql::Row& row) { return {row.bytes(0), row.bytes(1)}; }

std::uint64_t read_count(const sql::Row& row, int column) {
  return static_cast<std::uint64_t>(row.number(column).value_or(0));
}

LogEntry open_last(const SignedEntry& last) {
  const auto entry = attempt([&] { return last.open(); });
  if (!entry)
    fail("log_damaged", "the last entry of the store's log is damaged: {}", entry.error().message);
  return *entry;
}

}  // namespace

std::optional<SignedEntry> Notary::entry(std::uint64_t number) {
  return database_.one("SELECT body, signature FROM log WHERE number = ?1", {number}, read_entry);
}

std::optional<SignedEntry> Notary::last_entry() {
  return database_.one("SELECT body, signature FROM log ORDER BY number DESC LIMIT 1", {},
                       read_entry);
}

std::vector<SignedEntry> Notary::entries_of(EntryKind kind) {
  return database_.all(
      "SELECT body, signature FROM log WHERE kind = ?1 AND kind <> 0 ORDER BY number",
      {std::to_underlying(kind)}, read_entry);
}

std::uint64_t Notary::count_entries_of(EntryKind kind) {
  return database_
      .one("SELECT count(*) FROM log WHERE kind = ?1 AND kind <> 0", {std::to_underlying(kind)},
           [](const sql::Row& row) { return read_count(row, 0); })
      .value_or(0);
}

std::uint64_t Notary::generation_of(EntryKind kind) {
  return database_
      .one("SELECT max(number) + 1 FROM log WHERE kind = ?1 AND kind <> 0",
           {std::to_underlying(kind)}, [](const sql::Row& row) { return read_count(row, 0); })
      .value_or(0);
}

std::vector<Digest> Notary::leaves_of(std::uint64_t entry) {
  // An entry's commits lie side by side, and end where it says.
  return database_.all(
      "SELECT run, first + count, head FROM commits WHERE entry = ?1 AND position <= (SELECT reach "
      "FROM log WHERE number = ?1) "
      "AND position > coalesce((SELECT reach FROM log WHERE number = ?1 - 1), 0) ORDER BY position",
      {entry}, [](const sql::Row& row) {
        return leaf_of(row.bytes(0), {read_count(row, 1), Digest::from(row.bytes(2))});
      });
}

void Notary::for_each_entry(std::uint64_t first, std::uint64_t last,
                            const std::function<void(std::uint64_t, const SignedEntry&,
                                                     const std::vector<Digest>&)>& visit) {
  database_.run(
      "SELECT body, signature, number FROM log WHERE number BETWEEN ?1 AND ?2 ORDER BY number",
      {first, last}, [&](const sql::Row& row) {
        visit(read_count(row, 2), read_entry(row), leaves_of(read_count(row, 2)));
      });
}

std::optional<std::uint64_t> Notary::entry_covering(std::string_view run, std::uint64_t event) {
  return database_.one(
      "SELECT entry FROM commits WHERE run = ?1 AND first <= ?2 ORDER BY first DESC LIMIT 1",
      {run, event}, [](const sql::Row& row) { return read_count(row, 0); });
}

std::uint64_t Notary::count_commits() {
  return database_
      .one("SELECT count(*) FROM commits", {},
           [](const sql::Row& row) { return read_count(row, 0); })
      .value_or(0);
}

const SigningKey* Notary::own_key() {
  const auto last = last_entry();
  const auto opened = attempt([&] { return last.value_or(SignedEntry()).open(); });
  return key_file_.find(opened ? std::optional(opened->key) : std::nullopt);
}

Trust Notary::trust(std::vector<PublicKey> given) {
  if (const auto* own = own_key()) given.push_back(own->public_key());
  return {given, entries_of(EntryKind::Key)};
}

const SigningKey& Notary::key() {
  const auto last = last_entry();
  if (!last) {
    if (key_file_.find(std::nullopt) == nullptr) key_file_.stage();
    return *key_file_.find(std::nullopt);
  }
  const auto signer = open_last(*last).key;
  const auto* own = key_file_.find(signer);
  if (own == nullptr || own->public_key() != signer) {
    fail("key_mismatch",
         "the store's log is signed by the key {}, and {} {}.\nPut that key back. If it is lost "
         "for good, and you trust "
         "the store as it is, run: flowvm key rotate --adopt",
         signer.id(), key_file_.path(), own == nullptr ? "does not exist" : "holds another");
  }
  if (last->body != vouched_for_ &&
      !attempt([&] { return Trust({signer}, {}).require_signed(*last); })) {
    fail("log_damaged", "the last entry of the store's log does not have a valid signature");
  }
  vouched_for_ = last->body;
  return *own;
}

LogEntry Notary::next_entry(const SigningKey& signer, Millis time) {
  const auto last = last_entry();
  if (!last)
    return {.store = random_bytes(kStoreIdBytes), .time = time, .key = signer.public_key()};
  const auto before = open_last(*last);
  return {.store = before.store,
          .number = before.number + 1,
          .previous = last->hash(),
          .time = time,
          .key = signer.public_key()};
}

void Notary::append(const LogEntry& entry, const SigningKey& signer) {
  const auto made = SignedEntry::make(entry, signer);
  database_.run(
      "INSERT INTO log VALUES (?1, ?2, coalesce((SELECT max(position) FROM commits), 0), ?3, ?4)",
      {entry.number, std::to_underlying(entry.kind), sql::Bytes{made.body},
       sql::Bytes{made.signature}});
  vouched_for_ = made.body;
}

std::uint64_t Notary::expect(const Commit& commit, Millis time) {
  if (leaves_.empty()) pending_ = next_entry(key(), time);
  leaves_.push_back(leaf_of(commit.run, {commit.first + commit.count, commit.head}));
  return pending_.number;
}

void Notary::seal() {
  if (leaves_.empty()) return;
  pending_.commits = leaves_.size();
  pending_.root = merkle_root(std::exchange(leaves_, {}));
  append(pending_, *key_file_.find(pending_.key));
}

std::uint64_t Notary::note(EntryKind kind, Value note, Millis time) {
  seal();
  const auto& signer = key();
  auto entry = next_entry(signer, time);
  entry.kind = kind;
  entry.note = std::move(note);
  append(entry, signer);
  return entry.number;
}

PublicKey Notary::rotate(Millis time, bool adopt) {
  if (!adopt) key();
  const auto successor = key_file_.stage();
  if (!adopt)
    note(EntryKind::Key, Value::record({{"next", to_hex(successor.public_key().bytes)}}), time);
  const auto last = last_entry();
  auto entry = next_entry(successor, time);
  entry.kind = EntryKind::Key;
  entry.note =
      Value::record({{"previous", last ? Value(to_hex(open_last(*last).key.bytes)) : Value()},
                     {"adopted", adopt}});
  append(entry, successor);
  return successor.public_key();
}

Inclusion Notary::require_sealed(std::string_view run, const Tip& tip, const Trust& trust) {
  const auto number = entry_covering(run, tip.events - 1).value_or(0);
  const auto inclusion = attempt([&] {
    const auto found = entry(number);
    if (!found) fail("malformed", "it is missing");
    const auto sealed = trust.require_signed(*found);
    if (!checked_ || checked_->entry != found->hash()) {
      Checked fresh{found->hash(), leaves_of(number), {}};
      if (fresh.leaves.empty() || merkle_root(fresh.leaves) != sealed.root)
        fail("malformed", "it covers other commits");
      for (const auto& leaf : fresh.leaves) fresh.places.emplace(leaf, fresh.places.size());
      checked_ = std::move(fresh);
    }
    const auto place = checked_->places.find(leaf_of(run, tip));
    if (place == checked_->places.end()) fail("malformed", "it covers another history of this run");
    return Inclusion{number, place->second, {}};
  });
  if (inclusion) return *inclusion;
  if (inclusion.error().code.starts_with("store_")) throw Failure(inclusion.error());
  fail("ledger_damaged", "the ledger of run {} is not vouched for by entry {} of the log: {}", run,
       number, inclusion.error().message);
}

Inclusion Notary::prove(std::string_view run, const Tip& tip, const Trust& trust) {
  auto inclusion = require_sealed(run, tip, trust);
  inclusion.path = merkle_path(checked_.value_or(Checked()).leaves, inclusion.index);
  return inclusion;
}

}  // namespace flow
