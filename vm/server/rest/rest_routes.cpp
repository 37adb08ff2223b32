#include "vm/server/rest/table.h"

namespace flow::server {

void add_rest_routes(App& app) {
  Table table(app);
  add_screenshot_routes(app);
  add_batch_routes(table);
  for (const auto add : {add_listing_routes, add_flow_routes, add_evidence_routes,
                         add_knowledge_routes, add_candidate_routes, add_brake_routes,
                         add_repair_routes, add_comparison_routes, add_upkeep_routes})
    add(table);
}

}  // namespace flow::server
