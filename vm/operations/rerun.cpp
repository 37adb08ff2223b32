#include "vm/operations/rerun.h"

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

Value rerun(Workspace& workspace, const Credential& credential, const RerunRequest& request) {
  auto& store = workspace.existing_store();
  RunTree tree(store, workspace.clock, root_of(request.run));
  const auto& earlier = tree.run(request.run);
  const auto& state = earlier.state;
  if (request.run != tree.root())
    fail("invalid_input", "{} is a child run; rerun its root, {}", request.run, tree.root());
  if (!state.ended)
    fail("run_not_ended", "run {} has not ended; resume or cancel it first", request.run);

  if (!state.facts["trial"].is_null())
    fail("invalid_input", "run {} is part of a comparison, and a rerun of it would really write",
         request.run);
  if (state.erased)
    fail("run_erased", "the payloads of run {} were erased, so it cannot be run again",
         request.run);

  const Start start{
      .program = earlier.code.program,
      .flow = state.flow,
      .input =
          request.input ? checked_input(earlier.program()[state.flow], request.input) : state.input,
      .by = identify(store, credential),
      .key = digest_of_key(request.key),
      .rerun_of = request.run,
      .origin = state.facts["origin"].is_null() ? request.run : state.facts["origin"].text(),
      .reuse_writes = !request.repeat_writes};
  require_configured(workspace, start);
  if (start.reuse_writes) require_family_readable(store, start.origin);
  return admit(workspace, start, [&] { require_no_open_rerun(store, start.origin); });
}

}  // namespace flow
