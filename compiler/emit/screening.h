#pragma once

#include "compiler/check/check.h"

namespace flow {

/// Files that are sure to compile, tests included, without a diagnostic. It takes a pass or two
/// over them all, where checking each alone would check a shared file again for every importer. Of
/// the other files nothing is known.
std::set<std::string> flawless_among(const Names& paths, ParseCache& trees);

}  // namespace flow
