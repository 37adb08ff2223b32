#pragma once

#include "compiler/check/context.h"

namespace flow::check {

/// A boardroom's minutes give its members' names as strings. Where a string literal meets the type
/// of those, as in `"legal" in minutes.dissenters`, this records it as a use of that member.
void record_member_name(Context& context, TermRef term, const TypeRef& meets);

}  // namespace flow::check
