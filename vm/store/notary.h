#pragma once

#include "vm/ledger/pack.h"
#include "vm/store/database.h"
#include "vm/store/key_file.h"

namespace flow {

/// Keeps a store's log. It never adds to a log, or to a run, that its own key has not signed so
/// far: a signature of ours on top would make a forgery beneath it ours too.
class Notary {
 public:
  Notary(sql::Database& database, KeyFile key_file)
      : database_(database), key_file_(std::move(key_file)) {}

  // These need a transaction that writes.

  /// The number of the entry that will cover a commit that is about to be stored.
  std::uint64_t expect(const Commit& commit, Millis time);
  /// Signs the commits expected since the last entry, if any.
  void seal();
  void abandon() { leaves_.clear(); }
  /// Gives the number of the new entry.
  std::uint64_t note(EntryKind kind, Value note, Millis time);
  /// With `adopt`, the old key is not needed: the new one takes the log as it finds it.
  PublicKey rotate(Millis time, bool adopt);
  /// The key for this log, made if the log is empty and there is none.
  const SigningKey& key();

  // These only read.

  /// Null if there is no key file.
  const SigningKey* own_key();
  [[nodiscard]] const std::string& key_path() const { return key_file_.path(); }
  /// In the store's own key, and in `given`.
  Trust trust(std::vector<PublicKey> given = {});
  std::optional<SignedEntry> entry(std::uint64_t number);
  std::optional<SignedEntry> last_entry();
  std::vector<SignedEntry> entries_of(EntryKind kind);
  std::uint64_t count_entries_of(EntryKind kind);
  /// Rises with each entry of this kind.
  std::uint64_t generation_of(EntryKind kind);
  /// `leaves` are those of the commits that name the entry as theirs.
  void for_each_entry(std::uint64_t first, std::uint64_t last,
                      const std::function<void(std::uint64_t number, const SignedEntry&,
                                               const std::vector<Digest>& leaves)>& visit);
  /// The entry that covers the commit in which an event lies.
  std::optional<std::uint64_t> entry_covering(std::string_view run, std::uint64_t event);
  std::uint64_t count_commits();

  /// Throws `ledger_damaged` unless a trusted entry covers this state of the run.
  Inclusion require_sealed(std::string_view run, const Tip& tip, const Trust& trust);
  /// The same, with the path that shows it to someone who has only the entry.
  Inclusion prove(std::string_view run, const Tip& tip, const Trust& trust);

 private:
  LogEntry next_entry(const SigningKey& signer, Millis time);
  void append(const LogEntry& entry, const SigningKey& signer);
  std::vector<Digest> leaves_of(std::uint64_t entry);

  sql::Database& database_;
  KeyFile key_file_;
  std::string vouched_for_;  // The last entry's body, if we wrote or checked it.
  std::vector<Digest> leaves_;
  LogEntry pending_;

  struct Checked {
    Digest entry;
    std::vector<Digest> leaves;
    std::map<Digest, std::size_t> places;
  };
  std::optional<Checked> checked_;  // Children often share one entry.
};

}  // namespace flow
