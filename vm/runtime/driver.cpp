#include "vm/runtime/driver.h"

namespace flow {
namespace {

bool is_conflict(const Result<void>& result) {
  return !result && result.error().code == "store_conflict";
}

}  // namespace

void set_quarantine(Store& store, std::string_view run, std::string_view damage) {
  const auto row = store.run(run);
  if (row && row->quarantine != damage) store.set_quarantine(run, damage);
}

std::unique_ptr<RunTree> Driver::start(const Start& start,
                                       const std::function<void()>& precondition) {
  std::optional<Store::Transaction> exclusive;
  if (precondition) {
    exclusive.emplace(store_, sql::Access::Write);
    precondition();
  }
  tree_ = std::make_unique<RunTree>(store_, clock_, start);
  tree_->work();
  tree_->commit();
  if (exclusive) exclusive->commit();
  drive();
  return std::move(tree_);
}

std::unique_ptr<RunTree> Driver::resume(std::string_view root, const Act& act) {
  const auto loaded = attempt([&] { reload(std::string(root), act); });
  const bool damaged = !loaded && loaded.error().code == "ledger_damaged";
  if (loaded || damaged) set_quarantine(store_, root, damaged ? loaded.error().message : "");
  if (damaged)
    fail("ledger_damaged",
         "{}\nThe run is quarantined: it does nothing until that record is restored.",
         loaded.error().message);
  or_fail(loaded);
  if (refusal_) throw Failure(*refusal_);
  drive();
  return std::move(tree_);
}

/// The second try holds the write lock throughout, so a busy rival cannot starve it.
void Driver::reload(std::string root, const Act& act) {
  const auto load_and_act = [&] {
    tree_ = std::make_unique<RunTree>(store_, clock_, root);
    const auto acted = attempt([&] {
      if (act) act(*tree_);
    });
    refusal_ = acted ? std::nullopt : std::optional(acted.error());
    tree_->work();
    tree_->commit();
  };
  const auto first = attempt(load_and_act);
  if (!is_conflict(first)) return or_fail(first);
  Store::Transaction exclusive(store_, sql::Access::Write);
  load_and_act();
  exclusive.commit();
}

void Driver::drive() {
  const auto root = tree_->root();
  const auto driven = attempt([&] {
    for (bool idle = false; !idle || sit_out_timer();) {
      idle = tree_->work();
      const auto committed = attempt([&] { tree_->commit(); });
      if (!is_conflict(committed)) {
        or_fail(committed);
        continue;
      }
      reload(root, nullptr);
      idle = false;
    }
  });
  if (driven) return;
  fail("run_interrupted", "{}\nRun {} is safe as of its last commit. Go on with: flowvm resume {}",
       driven.error().message, root, root);
}

/// False if there is none worth waiting for. Returns early if another process moves the run.
bool Driver::sit_out_timer() {
  constexpr Millis kPollMs = 100;
  const auto timer = tree_->next_timer();
  if (!timer || *timer - clock_.now() >= patience_) return false;
  if (on_pause) on_pause(tree_->root(), *timer - clock_.now());
  const auto due = tree_->next_deadline().value_or(*timer);
  for (auto seen = std::int64_t{-1};;) {
    clock_.sleep_until(std::min(due, clock_.now() + kPollMs));
    if (clock_.has_reached(due)) return true;
    const auto version = store_.outside_version();
    if (std::exchange(seen, version) != version && tree_->is_stale()) {
      reload(tree_->root(), nullptr);
      return true;
    }
  }
}

}  // namespace flow
