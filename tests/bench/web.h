#pragma once

namespace flow::bench {

/// Each page of the console in Chromium, on a small store and on a large one.
void console_pages();
/// The REST routes and MCP calls, on the same stores.
void routes();

}  // namespace flow::bench
