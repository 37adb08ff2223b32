#include "vm/store/journal.h"

#include <ranges>

#include "vm/base/json.h"

namespace flow {
namespace {

/// Packs carry log entries, so the log holds only a digest of what was said.
Value log_note(const Act& act) {
  const auto row = to_json(List{act.topic, act.subject, act.verb, act.time, act.actor, act.body});
  return Value::record({{"digest", sha256({row}).hex()}});
}

Act read_act(const sql::Row& row) {
  return {.topic = row.bytes(1),
          .subject = row.bytes(2),
          .verb = row.bytes(3),
          .time = row.integer(4),
          .actor = row.bytes(5),
          .body = parse_json(row.bytes(6)).value_or(Value()),
          .entry = row.count(0)};
}

}  // namespace

const Act* find_act(const Acts& acts, std::string_view verb) {
  const auto newest_first = std::views::reverse(acts);
  const auto found = std::ranges::find(newest_first, verb, &Act::verb);
  return found == newest_first.end() ? nullptr : &*found;
}

Act Journal::append(Act act) {
  Store::Transaction transaction(store_, sql::Access::Write);
  act.entry = store_.notary().note(EntryKind::Act, log_note(act), act.time);
  store_.database().run(
      "INSERT INTO acts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
      {act.entry, act.topic, act.subject, act.verb, act.time, act.actor, to_json(act.body)});
  transaction.commit();
  return act;
}

Acts Journal::about(std::string_view topic, std::string_view subject) {
  return signed_only(
      store_.database().all("SELECT * FROM acts WHERE topic = ?1 AND subject = ?2 ORDER BY entry",
                            {topic, subject}, read_act));
}

std::optional<Act> Journal::newest(std::string_view topic, std::string_view subject,
                                   std::string_view verb) {
  auto acts =
      signed_only(store_.database().all("SELECT * FROM acts WHERE topic = ?1 AND subject = ?2 AND "
                                        "verb = coalesce(?3, verb) ORDER BY entry DESC LIMIT 1",
                                        {topic, subject, sql::null_if_empty(verb)}, read_act));
  return acts.empty() ? std::nullopt : std::optional(std::move(acts.front()));
}

Acts Journal::signed_only(Acts acts) {
  if (acts.empty()) return acts;
  store_.notary().key();
  const auto trust = store_.notary().trust();
  for (const auto& act : acts) require_signed(act, trust);
  return acts;
}

Names Journal::subjects(std::string_view topic, std::optional<std::int64_t> limit) {
  return store_.database().all(
      "SELECT subject FROM acts WHERE topic = ?1 GROUP BY subject ORDER BY min(entry) DESC LIMIT "
      "?2",
      {topic, limit.value_or(std::numeric_limits<std::int64_t>::max())}, sql::first_bytes);
}

void Journal::require_vouched(const Trust& trust) {
  std::uint64_t count = 0;
  store_.database().run("SELECT * FROM acts ORDER BY entry", {}, [&](const sql::Row& row) {
    require_signed(read_act(row), trust);
    ++count;
  });
  if (count != store_.notary().count_entries_of(EntryKind::Act))
    fail("log_damaged", "an act that the log records is gone from the journal");
}

void Journal::require_signed(const Act& act, const Trust& trust) {
  const auto stored = store_.notary().entry(act.entry).value_or(SignedEntry());
  const auto entry = attempt([&] { return trust.require_signed(stored); });
  if (!entry || entry->kind != EntryKind::Act || entry->number != act.entry ||
      entry->note != log_note(act)) {
    fail("log_damaged", "the journal says that {} {} was {}, and the store's log does not",
         printable(act.topic), printable(act.subject), printable(act.verb));
  }
}

}  // namespace flow
