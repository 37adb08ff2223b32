#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "vm/base/error.h"

namespace flow {

/// The whole file, or standard input for "-". Stops reading once it is past `most_bytes`.
Result<std::string> read_file(const std::string& path, std::size_t most_bytes);

/// Replaces the file in one step, so that a failure leaves the old one whole.
Result<void> write_file(const std::string& path, std::string_view bytes);

}  // namespace flow
