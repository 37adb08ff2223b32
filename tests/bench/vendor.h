// The vendor flow against the demo portal, in turns with the same moves in Playwright.
#pragma once

namespace flow::bench {

void vendor_beside_playwright();

}  // namespace flow::bench
