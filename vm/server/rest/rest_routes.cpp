#include "vm/server/app.h"

namespace flow::server {

void add_rest_routes(App& /*app*/) {}

}  // namespace flow::server
