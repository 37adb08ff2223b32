// A reader who types the commands of one page, in order, into one shell.
#pragma once

#include "tests/docs/pages.h"

namespace flow::test {

/// Fails the test where a command fails, or prints something other than its `console` block shows.
void follow(const Page& page);

}  // namespace flow::test
