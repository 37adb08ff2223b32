// What waits for a person: approvals, questions and writes in doubt.
#pragma once

#include "vm/operations/listings.h"

namespace flow {

struct Approvals {
  List open;
  Names damaged;  // Why some runs could not be read.
  bool has_more = false;
};
/// Oldest run first.
Approvals list_approvals(Workspace& workspace, std::int64_t limit);

/// Oldest run first, each with `may_decide` for this token's identity. The work for one page is
/// bounded, so a page can be short, or empty, and still have a `next`.
Page page_of_approvals(Workspace& workspace, const Value& identity, bool only_decidable,
                       const PageRequest& request);
/// One of those, or null if it is not open.
Value find_approval(Workspace& workspace, const Value& identity, const std::string& id);

}  // namespace flow
