#include "vm/server/app.h"

namespace flow::server {

void add_mcp(App& /*app*/) {}

}  // namespace flow::server
