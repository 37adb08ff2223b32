#include "vm/server/app.h"

namespace flow::server {

void add_openapi(App& /*app*/) {}

}  // namespace flow::server
