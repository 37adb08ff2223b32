// Lists that can be too long to hold, or to read.
#pragma once

#include "vm/flowvm/commands.h"
#include "vm/operations/listings.h"

namespace flow::flowvm {

inline constexpr const char* kLimitHelp = "At most this many; without --json, 50 unless told";

/// What `--limit` says. If it is silent, a person gets the first few, and JSON has no limit.
std::int64_t limit_of(const Invocation& invocation);

using PageSource = std::function<Page(const PageRequest&)>;

/// One JSON list, written a page at a time.
void print_json_list(const Invocation& invocation, const PageSource& source);
/// As one page, however many it takes.
Page read_list(const Invocation& invocation, const PageSource& source);

}  // namespace flow::flowvm
