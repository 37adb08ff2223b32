#include "vm/operations/listings.h"

#include "vm/base/json.h"

namespace flow {
namespace {

Value or_null(std::string_view text) { return text.empty() ? Value() : Value(text); }

Value describe(const RunRow& run) {
  const bool completed = run.status == name_of(Status::Completed);
  return Value::record({{"run", run.id},
                        {"flow", run.flow},
                        {"fingerprint", run.fingerprint},
                        {"status", run.status},
                        {"outcome", completed ? Value(run.result) : Value()},
                        {"error_code", completed ? Value() : or_null(run.result)},
                        {"parent", or_null(parent_of(run.id))},
                        {"origin", or_null(run.origin)},
                        {"relation", or_null(run.relation)},
                        {"linked_to", or_null(run.linked_to)},
                        {"started", format_time(run.started)},
                        {"duration_ms", run.ended ? Value(*run.ended - run.started) : Value()},
                        {"quarantine", or_null(run.quarantine)}});
}

}  // namespace

Value list_runs(Workspace& workspace, const RunFilter& filter) {
  if (!filter.status.empty() && !find_named<Status>(kStatusNames, filter.status)) {
    fail("invalid_input", "a status is {}",
         quote_list(Names(kStatusNames.begin(), kStatusNames.end())));
  }
  List runs;
  if (!workspace.has_store()) return runs;
  for (const auto& run : workspace.store().runs(filter)) runs.push_back(describe(run));
  return runs;
}

Value list_records(Workspace& workspace, const std::string& collection) {
  List records;
  if (!workspace.has_store()) return records;
  for (const auto& record : workspace.store().records_in(collection)) {
    const auto value = parse_json(record.json);
    if (!value)
      fail("ledger_damaged", "the index row of record {} is damaged; `flowvm reindex` rebuilds it",
           record.id);
    const auto about = Value::record({{"_id", record.id},
                                      {"_run", record.run},
                                      {"_site", or_null(record.site)},
                                      {"_time", format_time(record.time)}});
    records.push_back(value->with(about.fields()));
  }
  return records;
}

Value list_collections(Workspace& workspace) {
  List collections;
  if (!workspace.has_store()) return collections;
  for (const auto& name : workspace.store().collections())
    collections.push_back(Value::record({{"collection", name}}));
  return collections;
}

}  // namespace flow
