#include "vm/operations/rerun.h"

#include "vm/base/conform.h"

namespace flow {
namespace {

void require_family_readable(Store& store, const std::string& origin) {
  const auto erased = [&](const RunRow& rerun) { return store.is_erased(rerun.id); };
  if (store.is_erased(origin) || std::ranges::any_of(store.reruns_of(origin), erased)) {
    fail("run_erased",
         "an earlier run of this was erased, so nobody can tell which writes are done; "
         "--repeat-writes does them all again");
  }
}

/// Two at once could each find a write still undone, and each do it.
void require_no_open_rerun(Store& store, const std::string& origin) {
  for (const auto& other : store.reruns_of(origin)) {
    if (!other.ended)
      fail("run_not_ended", "the rerun {} has not ended; finish or cancel it first", other.id);
  }
}

}  // namespace

Start prepare_rerun(Workspace& workspace, const Credential& credential, RunTree& tree,
                    const RerunRequest& request, const ProgramRef& program) {
  const auto& state = tree.run(request.run).state;
  if (request.run != tree.root())
    fail("invalid_input", "{} is a child run; rerun its root, {}", request.run, tree.root());
  if (!state.facts["trial"].is_null())
    fail("invalid_input", "run {} is part of a comparison, and a rerun of it would really write",
         request.run);
  if (state.erased)
    fail("run_erased", "the payloads of run {} were erased, so it cannot be run again",
         request.run);

  auto& store = workspace.store();
  const auto flow = named_flow(*program, state.facts["flow"].text());
  const auto& callable = (*program)[flow];
  Start start{
      .program = program,
      .flow = flow,
      .input = request.input
                   ? checked_input(callable, request.input)
                   : conform_or_fail(
                         state.input, *callable.parameters, Strictness::Exact, "invalid_input",
                         fmt::format("the run's input does not fit `{}`", callable.name)),
      .by = identify(store, credential),
      .key = digest_of_key(request.key),
      .rerun_of = request.run,
      .origin = state.facts["origin"].is_null() ? request.run : state.facts["origin"].text(),
      .reuse_writes = !request.repeat_writes};
  require_configured(workspace, start);
  if (start.reuse_writes) require_family_readable(store, start.origin);
  return start;
}

Value admit_rerun(Workspace& workspace, const Start& start) {
  return admit(workspace, start, [&] { require_no_open_rerun(workspace.store(), start.origin); });
}

std::string reserved_key(std::string_view purpose, std::string_view subject) {
  // No argument or header can hold a zero byte.
  constexpr std::string_view kZero("\0", 1);
  return sha256({purpose, kZero, subject}).hex();
}

Value rerun(Workspace& workspace, const Credential& credential, const RerunRequest& request) {
  RunTree tree(workspace.existing_store(), workspace.clock, root_of(request.run));
  const auto& earlier = tree.run(tree.root());
  if (request.run == tree.root() && !earlier.state.ended)
    fail("run_not_ended", "run {} has not ended; resume or cancel it first", request.run);
  return admit_rerun(workspace,
                     prepare_rerun(workspace, credential, tree, request, earlier.code.program));
}

}  // namespace flow
