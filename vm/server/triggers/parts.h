#pragma once

#include "vm/server/app.h"

namespace flow::server {

void add_webhooks(App& app);
void add_timekeeper(App& app, Site& site);
void add_notifier(App& app, Site& site);

}  // namespace flow::server
