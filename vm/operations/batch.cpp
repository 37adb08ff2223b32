#include "vm/operations/batch.h"

#include <cstring>
#include <unordered_map>

#include "vm/base/json.h"
#include "vm/operations/rerun.h"
#include "vm/runtime/scheduler.h"

namespace flow {
namespace {

/// Few where a service would feel it, and otherwise enough to share each sync.
std::size_t usual_concurrency(const Start& start) {
  const auto& program = *start.program;
  const bool calls_out =
      std::ranges::any_of(program.summary(start.flow).outside,
                          [&](CallableId each) { return leaves_the_process(program[each].via); });
  return calls_out ? 4 : 256;
}

/// A row's key is made of what it says, and not of where it stands. So a file that was mended,
/// sorted or renamed, or a flow that was edited, repeats nothing.
class RowKeys {
 public:
  RowKeys(const BatchRequest& request, const List& mapping) {
    for (const auto& parameter : (*request.start.program)[request.start.flow].parameters->members) {
      const auto fills = [&](const Value& column) {
        return split(column["parameter"].text(), ".").front() == parameter.name;
      };
      if (!parameter.required() && std::ranges::none_of(mapping, fills))
        unfilled_[parameter.name] = parameter.fallback.value_or(Value());
    }
    const auto& bundle = request.start.program->bundle();
    const auto& file =
        bundle.sources[bundle.maps[std::to_underlying(request.start.flow)].declared.source].path;
    batch_ = to_json(List{file, bundle[request.start.flow].name, request.key});
  }

  std::string next(const Value& input) {
    // What the table does not say is left out, so a new parameter or default makes no row new.
    auto given = input.fields();
    std::erase_if(given, [&](const Field& each) {
      return each.value.is_null() ||
             (unfilled_.contains(each.name) && unfilled_.at(each.name) == each.value);
    });
    const auto content = sha256({batch_, to_json(Value::record(std::move(given)))});
    std::uint64_t brief = 0;
    std::memcpy(&brief, content.bytes.data(), sizeof brief);
    return reserved_key("batch", fmt::format("{}{}", content.view(), repeats_[brief]++));
  }

 private:
  std::map<std::string, Value> unfilled_;  // The defaults of parameters that have no column.
  std::string batch_;
  std::unordered_map<std::uint64_t, std::uint32_t>
      repeats_;  // Rows that say the same each get a run.
};

class Batch {
 public:
  Batch(Workspace& workspace, Table& table, const BatchRequest& request)
      : workspace_(workspace),
        table_(table),
        request_(request),
        concurrency_(request.concurrency ? static_cast<std::size_t>(*request.concurrency)
                                         : usual_concurrency(request.start)),
        keys_(request, table.summary().mapping),
        scheduler_(workspace.store(), workspace.clock, workspace.config,
                   [&workspace]() -> Outside& { return workspace.outside(); }) {
    scheduler_.on_trouble = [this](std::string_view root, const Error& error) {
      if (root.empty()) stop(error);
    };
  }

  Value run() {
    while (take_rows()) {
      scheduler_.turn();
      for (auto& [slot, run] : std::exchange(told_, {})) hear(*slot, run);
      hand_over_finished();
      if (request_.should_stop && request_.should_stop())
        stop({"run_interrupted", "the batch was interrupted"});
      const bool can_take_more = open_ < concurrency_ && !at_end_ && slots_.size() < kMostRowsHeld;
      if (open_ > 0) wait(can_take_more ? 0 : scheduler_.patience());
    }
    Fields statuses;
    for (const auto& [status, count] : statuses_) statuses.push_back({status, count});
    return to_value(table_.summary())
        .with({{"started", started_},
               {"earlier", earlier_},
               {"statuses", Value::record(std::move(statuses))},
               {"error", refusal_ ? to_value(*refusal_) : Value()}});
  }

 private:
  // Finished rows wait in memory for a slow one before them.
  static constexpr std::size_t kMostRowsHeld = 20'000;

  struct Slot {
    TableRow row;
    std::string key{};
    bool is_earlier = false;
    Millis until = 0;
    Value result{};
  };

  bool take_rows() {
    bool admissible = false;
    while (!at_end_ && open_ < concurrency_ && slots_.size() < kMostRowsHeld) {
      auto row = table_.next();
      at_end_ = !row;
      if (!row) break;
      auto& slot = slots_.emplace_back(Slot{std::move(*row)});
      if (!slot.row.ready()) {
        finish(slot, Value::record({{"status", "refused"}}));
        continue;
      }
      slot.key = keys_.next(slot.row.input);
      begin(slot, admissible);
    }
    return !slots_.empty();
  }

  /// The brake and the budgets are asked once for all the rows that share a commit.
  void begin(Slot& slot, bool& admissible) {
    if (const auto earlier = latest_run(slot)) {
      slot.is_earlier = true;
      return scheduler_.watch(earlier->id, {}, watch(slot));
    }
    if (!refusal_ && !std::exchange(admissible, true)) {
      if (const auto checked = attempt([&] { require_admissible(workspace_, request_.start); });
          !checked)
        refusal_ = checked.error();
    }
    if (refusal_)
      return finish(slot,
                    Value::record({{"status", "not_started"}, {"error", to_value(*refusal_)}}));
    auto start = request_.start;
    start.input = slot.row.input;
    start.key = slot.key;
    scheduler_.start(std::move(start), {}, watch(slot));
  }

  /// A row that still looked failed after a rerun had made good would be entered again by hand.
  std::optional<RunRow> latest_run(const Slot& slot) {
    auto first = workspace_.store().run_with_key(slot.key);
    if (!first || first->status == "completed") return first;
    const auto reruns = workspace_.store().reruns_of(first->id);
    return reruns.empty() ? first : reruns.back();
  }

  Watch watch(Slot& slot) {
    ++open_;
    slot.until = workspace_.clock.now() + limits::kPatienceMs;
    return {slot.until,
            [this, &slot](Result<Value> run) { told_.emplace_back(&slot, std::move(run)); }};
  }

  void hear(Slot& slot, const Result<Value>& run) {
    --open_;
    bool admissible = true;
    if (!run && run.error().code == "idempotency_race") return begin(slot, admissible);
    if (!run) {
      const auto known = slot.is_earlier ? latest_run(slot) : std::nullopt;
      return finish(slot, Value::record({{"status", known ? known->status : "not_started"},
                                         {"run", known ? Value(known->id) : Value()},
                                         {"error", to_value(run.error())}}));
    }
    const bool is_at_work = (*run)["status"] == "running" || (*run)["status"] == "waiting";
    if (is_at_work && !is_stopping_ && workspace_.clock.has_reached(slot.until))
      return scheduler_.watch((*run)["run"].text(), {}, watch(slot));
    finish(slot, *run);
  }

  void finish(Slot& slot, const Value& run) {
    ++statuses_[run["status"].text()];
    if (!run["run"].is_null()) ++(slot.is_earlier ? earlier_ : started_);
    slot.result = Value::record({{"row", slot.row.row},
                                 {"status", run["status"]},
                                 {"run", run["run"]},
                                 {"earlier", slot.is_earlier},
                                 {"outcome", run["outcome"]},
                                 {"output", run["output"]},
                                 {"error", run["error"]},
                                 {"problems", slot.row.problems}});
  }

  void hand_over_finished() {
    for (; !slots_.empty() && !slots_.front().result.is_null(); slots_.pop_front())
      request_.on_row(slots_.front().result);
  }

  void stop(const Error& why) {
    if (!refusal_) refusal_ = why;
    if (!std::exchange(is_stopping_, true)) scheduler_.drain();
  }

  void wait(Millis at_most) {
    if (scheduler_.has_calls_in_flight()) return workspace_.outside().wait(at_most);
    if (at_most > 0) workspace_.clock.sleep_until(workspace_.clock.now() + at_most - 1);
  }

  Workspace& workspace_;
  Table& table_;
  const BatchRequest& request_;
  std::size_t concurrency_;
  RowKeys keys_;
  std::deque<Slot> slots_;
  std::vector<std::pair<Slot*, Result<Value>>> told_;
  Scheduler scheduler_;

  std::size_t open_ = 0;
  bool at_end_ = false;
  bool is_stopping_ = false;
  std::optional<Error> refusal_;
  std::int64_t started_ = 0;
  std::int64_t earlier_ = 0;
  std::map<std::string, std::int64_t> statuses_;
};

}  // namespace

Value run_batch(Workspace& workspace, Table& table, const BatchRequest& request) {
  if (std::cmp_greater(request.concurrency.value_or(1), limits::kActiveRuns))
    fail("invalid_input", "at most {} runs can be at work at once", limits::kActiveRuns);
  require_configured(workspace, request.start);
  if (request.start.program->summary(request.start.flow).can_write) workspace.require_released();
  return Batch(workspace, table, request).run();
}

Value to_value(const TableSummary& summary) {
  return Value::record({{"records", summary.records},
                        {"ready", summary.ready},
                        {"columns", summary.columns},
                        {"mapped", summary.mapped},
                        {"mapping", summary.mapping}});
}

Value to_value(const TableRow& row) {
  return Value::record(
      {{"row", row.row}, {"ready", row.ready()}, {"input", row.input}, {"problems", row.problems}});
}

}  // namespace flow
