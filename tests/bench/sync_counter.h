#pragma once

#include <cstdint>

namespace flow::bench {

/// How often this process has called fsync or fdatasync.
std::int64_t syncs_so_far();

}  // namespace flow::bench
