#pragma once

namespace flow::bench {

/// Each command of flowc, and the language server, on a usual input and a far larger one. Most get
/// 20 and 200 files that import each other densely.
void large_project();

}  // namespace flow::bench
