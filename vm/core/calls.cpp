// The life of a call: its arguments, its gate, its attempts, and where its verdict goes.
#include "vm/base/conform.h"
#include "vm/base/limits.h"
#include "vm/core/evaluator.h"
#include "vm/core/machine.h"
#include "vm/core/reply.h"

namespace flow::core {
namespace {

/// What becomes of the run when a step ends this way and has no `on` clause for it.
Verdict unhandled(const Site& site, const Verdict& verdict) {
  if (verdict.is_error()) return verdict;
  const auto blocked = [](std::string code, std::string message) {
    return Verdict::failure({std::move(code), std::move(message)}, Status::Blocked);
  };
  if (verdict.outcome == kRejected) {
    const auto& reason = verdict.value["reason"];
    return blocked("approval_rejected",
                   fmt::format("{} rejected step `{}`{}{}", verdict.value["by"].text(), site.name,
                               reason.is_null() ? "" : ": ", reason.text()));
  }
  if (verdict.outcome != kExpired) {
    return Verdict::failure(
        {"unhandled_outcome", fmt::format("step `{}` ended as `{}`", site.name, verdict.outcome)});
  }
  if (site.gate)
    return blocked("approval_expired", fmt::format("nobody decided step `{}` in time", site.name));
  return blocked("signal_expired",
                 fmt::format("the signal `{}` did not come in time", site.signal));
}

bool went_through(const Verdict& verdict) {
  return !verdict.is_error() && verdict.outcome != kRejected && verdict.outcome != kExpired;
}

}  // namespace

Value Machine::checked_arguments(const Callable& callee, const Value& given) const {
  auto arguments = conform(given, *callee.parameters, Strictness::Trim);
  if (!arguments)
    fail("invalid_arguments", "the arguments do not fit `{}`: {}", callee.name,
         arguments.error().to_string());
  return std::move(*arguments);
}

Verdict Machine::checked_verdict(const Callable& callee, const Site* step, Verdict verdict) const {
  const auto* declared = callee.outcome_type(verdict.outcome);
  if (declared == nullptr) return verdict;
  auto value = conform(verdict.value, *declared, Strictness::Trim);
  if (value && step != nullptr && step->annotation && verdict.outcome == kSuccess) {
    value = conform(*value, **step->annotation, Strictness::Trim);
  }
  if (value) return {std::move(verdict.outcome), std::move(*value)};
  return Verdict::failure(
      {"invalid_result", fmt::format("the result of `{}` does not fit its type: {}", callee.name,
                                     value.error().to_string())});
}

bool Machine::start_step(TaskId id, Task& task, const Instruction& at) {
  const auto& step = flow().sites[at.b];
  const bool at_once = program_[step.callee].via == Via::Pure && !step.gate && !step.retry &&
                       !code_.mocked.contains(step.callee);
  if (at_once) return compute_step(task, step, task.registers[at.c]);

  Call started{.task = id,
               .pc = task.pc,
               .path = path_of(task),
               .callee = step.callee,
               .arguments = task.registers[at.c],
               .message = step.gate ? task.registers[at.c + 1] : Value()};
  started.key = make_key(state_.id(), step.name, started.path);
  start_call(std::move(started));
  return false;
}

/// A pure step cannot wait, so it needs no call and makes one event.
bool Machine::compute_step(Task& task, const Site& step, const Value& given) {
  const auto& callee = program_[step.callee];
  const auto verdict = checked_verdict(callee, &step, compute(callee, given));
  const auto event = emit({.kind = EventKind::Computed,
                           .pc = task.pc,
                           .path = path_of(task),
                           .label = verdict.outcome,
                           .payload = List{given, verdict.value}});
  if (!verdict.is_error()) {
    give_evidence(task.pc, Evidence::Step, event);
    give_evidence(task.pc, Evidence::Receipt, event);
  }
  return resume_task(task, verdict);
}

void Machine::start_call(Call started) {
  const CallId id{++state_.last_call};
  auto& added = state_.calls[id] = std::move(started);
  const auto& callee = program_[added.callee];
  const auto arguments = attempt([&] { return checked_arguments(callee, added.arguments); });
  added.proposed = added.arguments = arguments.value_or(added.arguments);
  emit_for(id, {.kind = EventKind::CallStarted,
                .label = std::string(kPurposeNames[std::to_underlying(added.purpose)]),
                .facts = callee.name,
                .payload = added.arguments});
  if (!arguments) return end_call(id, Verdict::failure(arguments.error()));

  const bool may_be_done = state_.reuses_writes && added.purpose != Purpose::Undo &&
                           callee.effect == Effect::Write && callee.via != Via::Flow;
  if (may_be_done) return open_wait(id, WaitKind::Recall, std::nullopt);
  admit(id);
}

void Machine::admit(CallId id) {
  const auto& admitted = call(id);
  const bool stands_in =
      code_.mocked.contains(admitted.callee) && asks_a_person(program_[admitted.callee].via);
  if (gate_of(program_, state_, admitted) != nullptr && !stands_in) return request_approval(id);
  dispatch(id);
}

void Machine::dispatch(CallId id) {
  auto& sent = call(id);
  const auto& callee = program_[sent.callee];
  // The verifier has seen to this too; it is too important to rest on one check.
  const bool covered =
      sent.approved || sent.purpose == Purpose::Undo || flow().effect == Effect::Write;
  if (callee.needs_approval() && !covered) {
    return end_call(
        id, Verdict::failure({"approval_missing", fmt::format("nobody approved `{}`", callee.name)},
                             Status::Blocked));
  }
  ++sent.attempts;
  if (code_.mocked.contains(sent.callee) || leaves_the_process(callee.via))
    return open_wait(id, WaitKind::Request, std::nullopt);
  switch (callee.via) {
    case Via::Flow:
      return open_wait(id, WaitKind::Child,
                       sent.purpose == Purpose::Step ? site(sent).timeout : std::nullopt,
                       sent.arguments);
    case Via::Store: return write_record(id);
    case Via::Signal: return wait_for_signal(id);
    case Via::Clock: return attempt_ended(id, Verdict::success(moment()));
    case Via::Random: return attempt_ended(id, draw(sent));
    default: return attempt_ended(id, compute(callee, sent.arguments));
  }
}

void Machine::on_answered() {
  const auto id = awaited(WaitKind::Request).call;
  accept();
  close_wait(input_.wait);
  const Verdict verdict{input_.label, input_.data()["value"]};
  if (verdict.outcome == kSuccess && program_.summary(call(id).callee).can_write)
    record_write(id, verdict.value);
  attempt_ended(id, verdict);
}

void Machine::on_child_ended() {
  const auto id = awaited(WaitKind::Child).call;
  const auto status = find_named<Status>(kStatusNames, input_.label).value_or(Status::Running);
  if (status < Status::Completed) fail("invalid_event", "the child has not ended");
  accept();
  close_wait(input_.wait);
  const auto report = input_.data();
  Verdict verdict{report["outcome"].text(), report["value"], status};
  const bool timed_out =
      std::exchange(call(id).abandoned, false) && status == Status::Cancelled && !state_.ending;
  if (timed_out) {
    verdict = Verdict::failure(
        {"timeout", fmt::format("step `{}` took longer than {}", site(call(id)).name,
                                format_duration(site(call(id)).timeout.value_or(0)))});
  }
  adopt_writes(id, report, verdict);
  attempt_ended(id, std::move(verdict));
}

std::optional<Millis> Machine::retry_delay(const Call& failed, const Verdict& verdict) const {
  const auto& retry = failed.purpose == Purpose::Step ? site(failed).retry : std::nullopt;
  if (!retry || !verdict.is_error() || failed.attempts >= retry->attempts || state_.ending)
    return std::nullopt;
  const auto& code = verdict.code();
  if (retry->on.empty() ? !is_transient(code) : std::ranges::count(retry->on, code) == 0)
    return std::nullopt;
  auto delay = retry->backoff;
  for (auto n = failed.attempts; n > 1 && delay < limits::kLongestBackoffMs; --n) {
    delay = std::min(2 * delay, limits::kLongestBackoffMs);
  }
  return delay;
}

void Machine::attempt_ended(CallId id, Verdict verdict) {
  const auto& ended = call(id);
  verdict =
      checked_verdict(program_[ended.callee],
                      ended.purpose == Purpose::Step ? &site(ended) : nullptr, std::move(verdict));
  // A write that happened is never sent again, even if its reply was of no use.
  const auto delay = ended.wrote ? std::nullopt : retry_delay(ended, verdict);
  if (delay) return open_wait(id, WaitKind::Backoff, delay, verdict.value);
  end_call(id, verdict);
}

void Machine::end_call(CallId id, const Verdict& verdict) {
  const auto event = emit_for(id, {.kind = EventKind::CallEnded,
                                   .label = verdict.outcome,
                                   .facts = verdict.is_error() ? Value(verdict.code()) : Value(),
                                   .payload = verdict.value});
  const auto ended = std::move(state_.calls.extract(id).mapped());
  if (ended.purpose == Purpose::Undo) return undo_ended(ended, verdict);

  const auto& callee = program_[ended.callee];
  if (went_through(verdict)) give_evidence(ended.pc, Evidence::Step, event);
  if (verdict.outcome == kSuccess && (callee.via != Via::Flow || callee.is_boardroom())) {
    give_evidence(ended.pc, Evidence::Receipt, event);
  }
  const auto task = state_.tasks.find(ended.task);
  if (task != state_.tasks.end() && resume_task(task->second, verdict))
    state_.ready.push_back(ended.task);
}

/// False if the verdict ends the run, and with it the task.
bool Machine::resume_task(Task& task, const Verdict& verdict) {
  const auto& at = flow().body.code[task.pc];
  const auto& step = flow().sites[at.b];
  const auto handler = std::ranges::find(step.handlers, verdict.outcome, &Handler::outcome);
  if (handler == step.handlers.end() && verdict.outcome != kSuccess) {
    begin_ending(unhandled(step, verdict), task.pc);
    return false;
  }
  task.registers[at.a] = verdict.value;
  jump(flow().body, task, handler != step.handlers.end() ? handler->target : task.pc + 1);
  return true;
}

void Machine::give_evidence(std::uint32_t pc, Evidence kind, std::uint64_t event) {
  if (!flow().contracts.empty())
    state_.evidence.emplace(evidence_slot(flow().body.code[pc].b, kind), event);
}

}  // namespace flow::core
