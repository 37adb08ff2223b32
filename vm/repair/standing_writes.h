// What keeps a run on edited code from doing a finished write a second time, unseen.
#pragma once

#include "vm/operations/workspace.h"

namespace flow {

/// Throws `write_not_reused` if the start's program has lost the step of a write that an earlier
/// run finished, or could repeat one with other arguments and ask nobody. Steps in `left` are
/// exempt.
void require_writes_carry_over(Workspace& workspace, const Start& start, const Names& left);

}  // namespace flow
