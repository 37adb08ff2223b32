// What one trial's ledger says of its models, its guards and what it assumed.
#pragma once

#include "vm/store/store.h"

namespace flow {

/// Of a root run and all its children.
struct TrialReading {
  Value run;         // As `show_run` gives it.
  List answers;      // The `answered` note of each request that a model answered.
  List guard_trace;  // `{ step, outcome, code }`, sorted, so that timing does not show in it.
  List assumed;      // `{ what, step, action }`

  [[nodiscard]] std::int64_t total(std::string_view fact) const;
};

TrialReading read_trial(Store& store, const std::string& run);

/// For people: what a trial did in place of a write, or of waiting for someone.
std::string_view describe_assumption(std::string_view what);

}  // namespace flow
