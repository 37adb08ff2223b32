#include "tests/crash/world.h"

namespace flow::sim {

void World::sleep_until(Millis moment) {
  constexpr std::size_t kMostSleeps = 200'000;
  require(++sleeps < kMostSleeps, "it ends", "a command waits for ever");
  if (dice.percent(10)) maybe_crash("while waiting");
  // Oversleeping keeps two users from taking thousands of turns over one long wait.
  pass_time_until(moment + (faults.rival && dice.percent(20) ? dice.between(0, 3'000) : 0));
  maybe_switch();
}

void World::note(const std::string& what, std::string_view detail) {
  ++tally[what];
  trace.push_back(fmt::format("{} {} {}", format_time(clock.now()), what, detail));
}

void World::pass_time_until(Millis moment) {
  for (auto next = bank.next_arrival(); next && *next <= moment; next = bank.next_arrival()) {
    clock.sleep_until(*next);
    bank.receive_next();
  }
  clock.sleep_until(moment);
}

void World::maybe_switch() {
  if (armed && faults.rival && !in_transaction && dice.percent(30)) turns.pass();
}

void World::maybe_crash(const std::string& where) {
  constexpr std::size_t kMostCrashes = 12;  // So that every history gets to its end.
  if (!armed || crashes == kMostCrashes || !dice.percent(faults.crash)) return;
  ++crashes;
  note("crash: " + where);
  throw Crash();
}

void World::reach_commit_point(const std::string& side) {
  if (!armed) return;
  if (faults.crash_point != commit_points++) return maybe_crash(side);
  note("crash: " + side);
  throw Crash();
}

}  // namespace flow::sim
