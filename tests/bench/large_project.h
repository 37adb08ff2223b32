#pragma once

namespace flow::bench {

/// The compiler and the language server on 20 and on 200 files that import each other densely.
void large_project();

}  // namespace flow::bench
