// The inside of the interpreter, which lives for one input.
#pragma once

#include "vm/core/interpreter.h"

namespace flow::core {

/// A key that only these parts give. Services see it, so it shows nothing of them.
std::string make_key(std::string_view run, std::string_view site, const LoopPath& path);

/// Each `on_...` first makes every check, throwing a Failure to refuse its input, and only then
/// calls `accept` and changes the state.
class Machine {
 public:
  Machine(const Code& code, RunState& state, Event input)
      : code_(code), program_(*code.program), state_(state), input_(std::move(input)) {}

  Turn run() &&;

 private:
  // machine.cpp
  void dispatch_input();
  void accept();
  void on_started();
  void on_timer();
  std::uint64_t emit(Event event);
  std::uint64_t emit_for(CallId id, Event event);
  WaitId open_wait(Wait wait, std::optional<Value> payload = std::nullopt);
  void open_wait(CallId id, WaitKind kind, std::optional<Millis> within,
                 std::optional<Value> payload = std::nullopt);
  void close_wait(WaitId id);
  /// The wait that the input names, which must be open and of this kind.
  const Wait& awaited(WaitKind kind) const;
  [[nodiscard]] const Callable& flow() const { return program_[state_.flow]; }
  [[nodiscard]] const Site& site(const Call& call) const { return site_at(flow(), call.pc); }
  Call& call(CallId id) { return state_.calls.at(id); }

  // tasks.cpp
  void run_ready_tasks();
  void run(TaskId id);
  /// False once the task must wait, or is gone.
  bool execute(TaskId id, Task& task, const Instruction& at);
  void spawn(TaskId parent_id, std::uint32_t slot);
  void fill_passes(TaskId id);
  void end_task(TaskId id, Value value);
  void note(const Task& task, EventKind kind, std::string label, std::optional<Value> payload);

  // calls.cpp
  bool start_step(TaskId id, Task& task, const Instruction& at);
  bool compute_step(Task& task, const Site& step, const Value& given);
  void start_call(Call started);
  void admit(CallId id);
  void dispatch(CallId id);
  void attempt_ended(CallId id, Verdict verdict);
  void end_call(CallId id, const Verdict& verdict);
  bool resume_task(Task& task, const Verdict& verdict);
  [[nodiscard]] Value checked_arguments(const Callable& callee, const Value& given) const;
  [[nodiscard]] Verdict checked_verdict(const Callable& callee, const Site* step,
                                        Verdict verdict) const;
  [[nodiscard]] std::optional<Millis> retry_delay(const Call& failed, const Verdict& verdict) const;
  void on_answered();
  void on_child_ended();
  void give_evidence(std::uint32_t pc, Evidence kind, std::uint64_t event);

  // builtin_steps.cpp
  [[nodiscard]] Verdict compute(const Callable& callee, const Value& arguments) const;
  [[nodiscard]] Value moment() const;
  [[nodiscard]] Verdict draw(const Call& drawing) const;
  void write_record(CallId id);
  void wait_for_signal(CallId id);
  void on_signalled();

  // approvals.cpp
  void request_approval(CallId id);
  void on_decided();
  void require_eligible(const Call& asked, const Gate& gate, const Value& person) const;
  [[nodiscard]] std::pair<Value, Value> read_approval(const Call& asked,
                                                      const Value& decision) const;
  void pass_gate(CallId id, const Value& reason, const Value& answer);

  // writes.cpp
  void record_write(CallId id, const Value& result, const std::string& reused_key = "");
  void register_undo(const Call& done, const Value& result, Names keys);
  void adopt_writes(CallId id, const Value& report, const Verdict& verdict);
  void on_recalled();

  // ending.cpp
  void on_cancelled();
  void begin_ending(Verdict verdict, std::optional<std::uint32_t> pc);
  void abandon(CallId id);
  void continue_ending();
  void start_undo();
  void undo_ended(const Call& undo, const Verdict& verdict);
  void end_run(Verdict& verdict);

  // contracts.cpp
  std::optional<Error> resolve_contracts(const Verdict& ending);

  const Code& code_;
  const Program& program_;
  RunState& state_;
  Event input_;
  Turn turn_;
};

}  // namespace flow::core
