#pragma once

#include <optional>
#include <string_view>

namespace flow::reports {

struct Explanation {
  std::string_view message;
  std::string_view cause;
  std::string_view why;
  std::string_view mend;
};

/// docs/diagnostics.md, which the build embeds.
std::string_view diagnostics_page();

/// A code's row of that page.
std::optional<Explanation> explanation_of(std::string_view code);

}  // namespace flow::reports
