#pragma once

#include "vm/store/notary.h"

namespace flow {

using RunTips = std::vector<std::pair<std::string, Tip>>;

/// The notary keeps the commits of one entry at a time, and there can be thousands. Asked about
/// runs in this order, it reads each entry once.
RunTips in_order_of_log(Notary& notary, RunTips tips);

}  // namespace flow
