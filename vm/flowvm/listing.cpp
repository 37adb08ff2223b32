#include "vm/flowvm/listing.h"

#include "vm/base/json.h"

namespace flow::flowvm {
namespace {

/// `visit` is told whether the page is the last that is wanted.
void for_each_page(const Invocation& invocation, const PageSource& source,
                   const std::function<void(const Page&, bool)>& visit) {
  std::string cursor;
  for (auto wanted = limit_of(invocation);;) {
    const auto page = source({cursor, std::min(wanted, limits::kPageItems)});
    wanted -= std::ssize(page.items);
    visit(page, !page.next || wanted == 0);
    if (!page.next || wanted == 0) return;
    cursor = *page.next;
  }
}

}  // namespace

std::int64_t limit_of(const Invocation& invocation) {
  constexpr std::int64_t kShown = 50;
  return invocation.count("--limit").value_or(
      invocation.json() ? std::numeric_limits<std::int64_t>::max() : kShown);
}

void print_json_list(const Invocation& invocation, const PageSource& source) {
  bool has_begun = false;
  for_each_page(invocation, source, [&](const Page& page, bool is_last) {
    if (is_last && !has_begun) return cli::print_json(page.items);
    for (const auto& item : page.items)
      cli::print((std::exchange(has_begun, true) ? "," : "[") + to_json(item));
    if (is_last) cli::print_line("]");
  });
}

Page read_list(const Invocation& invocation, const PageSource& source) {
  Page all;
  for_each_page(invocation, source, [&](const Page& page, bool) {
    all.items.insert(all.items.end(), page.items.begin(), page.items.end());
    all.next = page.next;
  });
  return all;
}

}  // namespace flow::flowvm
