// The filled form, as an approver sees it.
#pragma once

#include "vm/executors/browser/finder.h"

namespace flow::browser {

/// Lets the last field have its `change` now, and not after the form has been read.
Task<> leave_fields(Context& context, std::string page);
/// `{ url, target, form, posts_to }`
Task<Value> read_form(Context& context, Element submit);
/// Makes room for the whole form in one picture. The page is not fit for use afterwards.
Task<> unfold_form(Context& context, Element submit);
/// Throws `form_changed` unless the two would send the same thing to the same place.
void require_same_form(const Value& approved, const Value& now);

}  // namespace flow::browser
