#include "vm/operations/listings.h"

#include "vm/base/json.h"
#include "vm/base/limits.h"
#include "vm/store/pages.h"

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

Value describe(const RecordRow& record) {
  const auto value = parse_json(record.json);
  if (!value)
    fail("ledger_damaged", "the index row of record {} is damaged; `flowvm reindex` rebuilds it",
         record.id);
  return value->with({{"_id", record.id},
                      {"_run", record.run},
                      {"_site", or_null(record.site)},
                      {"_time", format_time(record.time)}});
}

}  // namespace

std::int64_t PageRequest::position() const {
  if (cursor.empty()) return 0;
  constexpr std::size_t kMostDigits = 18;
  if (cursor.size() > kMostDigits || cursor.find_first_not_of("0123456789") != std::string::npos)
    fail("bad_request", "the cursor is not a `next` of this list");
  return std::stoll(cursor);
}

namespace {

void require_known_status(const RunFilter& filter) {
  if (!filter.status.empty() && !find_named<Status>(kStatusNames, filter.status)) {
    fail("invalid_input", "a status is {}",
         quote_list(Names(kStatusNames.begin(), kStatusNames.end())));
  }
}

}  // namespace

Value list_runs(Workspace& workspace, const RunFilter& filter) {
  require_known_status(filter);
  List runs;
  if (!workspace.has_store()) return runs;
  for (const auto& run : workspace.store().runs(filter)) runs.push_back(describe(run));
  return runs;
}

Value list_records(Workspace& workspace, const std::string& collection) {
  List records;
  if (!workspace.has_store()) return records;
  for (const auto& record : workspace.store().records_in(collection))
    records.push_back(describe(record));
  return records;
}

Value list_collections(Workspace& workspace) {
  List collections;
  if (!workspace.has_store()) return collections;
  for (const auto& name : workspace.store().collections())
    collections.push_back(Value::record({{"collection", name}}));
  return collections;
}

Page page_of_runs(Workspace& workspace, RunFilter filter, RunOrder order,
                  const PageRequest& request) {
  require_known_status(filter);
  // New runs come first among the newest, where a position would slip.
  const bool by_id = order == RunOrder::Newest;
  const auto offset = by_id ? 0 : request.position();
  if (by_id) filter.before = request.cursor;
  filter.limit = request.limit + 1;
  Page page;
  for (const auto& run : runs_in_order(workspace.store(), filter, order, offset))
    page.items.push_back(describe(run));
  if (std::ssize(page.items) <= request.limit) return page;
  page.items.pop_back();
  page.next = by_id ? page.items.back()["run"].text() : std::to_string(offset + request.limit);
  return page;
}

Page page_of_records(Workspace& workspace, const std::string& collection,
                     const PageRequest& request) {
  Page page;
  std::size_t bytes = 0;
  for (const auto& [position, record] :
       Pages(workspace.store()).records_from(collection, request.position(), request.limit + 1)) {
    if (std::ssize(page.items) == request.limit || bytes > limits::kRequestBytes) {
      page.next = std::to_string(position);
      break;
    }
    page.items.push_back(describe(record));
    bytes += record.json.size();
  }
  return page;
}

}  // namespace flow
