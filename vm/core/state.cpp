#include "vm/core/state.h"

#include <charconv>
#include <ranges>

namespace flow {

Status RunState::status() const {
  if (ended && ending) return ending->is_error() ? ending->status : Status::Completed;
  const auto in_flight = [](const auto& entry) { return entry.second.kind == WaitKind::Request; };
  // Requests are among the newest waits, and thousands of approvals may be open before them.
  return runnable() || std::ranges::any_of(waits | std::views::reverse, in_flight)
             ? Status::Running
             : Status::Waiting;
}

std::string child_id(std::string_view parent, WaitId wait) {
  return fmt::format("{}-{}", parent, std::to_underlying(wait));
}

std::string wait_id(std::string_view run, WaitId wait) {
  return fmt::format("{}.{}", run, std::to_underlying(wait));
}

std::string_view root_of(std::string_view run) { return run.substr(0, run.find_first_of("-.")); }

std::string_view parent_of(std::string_view run) {
  return run.contains('-') ? run.substr(0, run.rfind('-')) : std::string_view();
}

bool is_under(std::string_view id, std::string_view ancestor) {
  return id.starts_with(ancestor) && (id.size() == ancestor.size() || id[ancestor.size()] == '-');
}

WaitId number_in(std::string_view id) {
  const auto digits = id.substr(id.find_last_of("-.") + 1);
  std::uint32_t number = 0;
  const auto [rest, problem] = std::from_chars(digits.begin(), digits.end(), number);
  return WaitId{problem == std::errc() && rest == digits.end() ? number : 0};
}

}  // namespace flow
