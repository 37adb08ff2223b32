#include "vm/base/json.h"
#include "vm/flowvm/printing.h"
#include "vm/operations/listings.h"

namespace flow::flowvm {
namespace {

Value own_fields(const Value& record) {
  auto fields = record.fields();
  std::erase_if(fields, [](const Field& field) {
    return field.name == "_id" || field.name == "_run" || field.name == "_site" ||
           field.name == "_time";
  });
  return Value::record(std::move(fields));
}

void print_collections(const Value& collections) {
  Names names;
  for (const auto& each : collections.items())
    names.push_back(printable(each["collection"].text()));
  cli::print_line(names.empty() ? "No flow has written a record yet."
                                : "The collections are " + quote_list(names, "and") + ".");
}

Exit records(const Invocation& invocation) {
  auto workspace = open_workspace(invocation);
  const auto collection = invocation.optional("COLLECTION");
  const auto listed =
      collection ? list_records(workspace, *collection) : list_collections(workspace);
  if (invocation.json()) {
    cli::print_json(listed);
  } else if (!collection || listed.items().empty()) {
    if (collection) cli::print_line(fmt::format("`{}` has no records.", printable(*collection)));
    print_collections(list_collections(workspace));
  } else {
    std::vector<Names> rows{{"WRITTEN (UTC)", "RUN", "RECORD"}};
    for (const auto& record : listed.items())
      rows.push_back(
          {short_time(record["_time"]), record["_run"].text(), preview(own_fields(record), 200)});
    cli::print_table(rows);
  }
  return Exit::Ok;
}

}  // namespace

Command records_command() {
  return {"records",
          "List what `via store` has written to a collection",
          {{"COLLECTION", Count::Optional, "Leave it out to list the collections"}},
          records};
}

}  // namespace flow::flowvm
