#pragma once

namespace flow::bench {

/// The check that each admission makes, with 100 and with 100,000 runs on record.
void brake_check();

}  // namespace flow::bench
