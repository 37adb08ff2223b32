#include "vm/runtime/run_tips.h"

namespace flow {

RunTips in_order_of_log(Notary& notary, RunTips tips) {
  if (tips.size() <= 2) return tips;
  std::multimap<std::uint64_t, RunTips::value_type> by_entry;
  for (auto& each : tips) {
    const auto entry = notary.entry_covering(each.first, each.second.events - 1);
    by_entry.emplace(entry.value_or(0), std::move(each));
  }
  tips.clear();
  for (auto& [entry, each] : by_entry) tips.push_back(std::move(each));
  return tips;
}

}  // namespace flow
