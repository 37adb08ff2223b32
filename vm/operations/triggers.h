// The ways in that published bundles declare. Those of the newest version are the live ones.
#pragma once

#include "vm/store/store.h"

namespace flow {

/// On unless somebody has switched it off. The switch outlasts a new version.
bool is_switched_on(Store& store, std::string_view publication, std::string_view trigger);

}  // namespace flow
