#include "vm/server/app.h"

namespace flow::server {

void add_triggers(App& /*app*/) {}

}  // namespace flow::server
