// Before anyone is asked to approve a browser's write, its moves are made up to the submit, so that
// the approver sees the filled form. The write then goes through only if the form is the same
// again.
#include "vm/core/machine.h"

namespace flow::core {

bool Machine::needs_preview(const Call& gated) const {
  const auto& callee = program_[gated.callee];
  return callee.via == Via::Browser && callee.is_write_action() && gated.preview.is_null() &&
         !code_.mocked.contains(gated.callee);
}

void Machine::start_preview(CallId id) {
  call(id).previewing = true;
  request(id);
}

void Machine::preview_answered(CallId id, const Reply& reply) {
  if (reply.was_interrupted()) return request(id);
  if (reply.outcome != kSuccess || reply.value.is_null())
    return attempt_ended(id, verdict_of(call(id), reply),
                         Advice{reply.transient, reply.retry_after});
  auto& seen = call(id);
  seen.previewing = false;
  seen.preview = reply.value;
  seen.write = {};
  request_approval(id);
}

/// Nobody has seen the form with the edited arguments, not even whoever edited them.
void Machine::preview_again(CallId id) {
  auto& edited = call(id);
  close_wait(edited.wait);
  edited.approvers.clear();
  edited.preview = edited.rendered = {};
  start_preview(id);
}

void Machine::on_observed() {
  if (!awaited(WaitKind::Request).sent)
    fail("invalid_event", "nothing was sent that could be observed");
  accept();
}

}  // namespace flow::core
