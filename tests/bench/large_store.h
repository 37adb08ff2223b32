// What a page, a long list and a check of the whole store cost, as the store grows.
#pragma once

namespace flow::bench {

void large_store();

}  // namespace flow::bench
