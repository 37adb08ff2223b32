#include "vm/server/app.h"

namespace flow::server {

void add_observation(App& /*app*/) {}

}  // namespace flow::server
