// The brake. Nothing stores its state: it follows from the faults on record, the configuration, and
// the last time that an operator stopped or released the definition.
#pragma once

#include "vm/core/state.h"
#include "vm/runtime/config.h"
#include "vm/store/faults.h"
#include "vm/store/journal.h"

namespace flow {

inline constexpr std::string_view kBrakeTopic = "brake";
inline constexpr std::size_t kRunsThatBrake = 3;

/// One fault at one step, and the independent runs that it ended.
struct DeadEnd {
  std::vector<FaultRow> evidence;

  [[nodiscard]] bool is_canonical() const { return evidence.size() >= kRunsThatBrake; }
  /// `proposed`, `confirmed` or `canonical`.
  [[nodiscard]] std::string_view state() const;
};

struct BrakeState {
  std::optional<Act> last_act;  // "stopped" or "released".
  std::vector<DeadEnd> dead_ends;

  [[nodiscard]] bool is_stopped() const { return last_act && last_act->verb == "stopped"; }
  [[nodiscard]] bool is_engaged() const;
};

BrakeState brake_state(Store& store, const Config& config, const Program& program, CallableId flow);
/// `brake_engaged`, with its citations, if no new run of this flow may start.
std::optional<Error> find_brake(Store& store, const Config& config, const Program& program,
                                CallableId flow);

/// For a run that has ended, if it is evidence.
std::optional<FaultRow> fault_row(const Program& program, const RunState& state);
/// A digest of where calls of this go now.
std::string address_of(const Config& config, const Callable& callee);
/// The model, tool or route that it names.
std::string aim_of(const Callable& callee);

}  // namespace flow
