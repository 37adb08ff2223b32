#include "vm/runtime/brake.h"

#include "vm/base/json.h"
#include "vm/core/interpreter.h"

namespace flow {
namespace {

bool is_same_fault(const FaultRow& one, const FaultRow& other) {
  return one.site == other.site && one.fault_class == other.fault_class &&
         one.callee == other.callee;
}

bool still_applies(const FaultRow& fault, const Config& config, const Program& program) {
  const auto callee = program.find(fault.callee);
  return callee && address_of(config, program[*callee]) == fault.address;
}

std::string cite(const DeadEnd& dead_end) {
  const auto& first = dead_end.evidence.front();
  auto text =
      fmt::format("`{}` ended {} independent runs with `{}`, and would end the next:", first.callee,
                  dead_end.evidence.size(), first.fault_class);
  for (const auto& each : std::span(dead_end.evidence).first(kRunsThatBrake))
    text += fmt::format("\n  {}, event {}", each.run, each.event);
  return text +
         fmt::format(
             "\nChange the definition (see `flowvm repair diagnose {0}`). If the cause has been "
             "mended elsewhere: flowvm brake release {0} --reason WHY",
             first.run);
}

}  // namespace

std::string_view DeadEnd::state() const {
  if (is_canonical()) return "canonical";
  return evidence.size() == 1 ? "proposed" : "confirmed";
}

bool BrakeState::is_engaged() const {
  return is_stopped() || std::ranges::any_of(dead_ends, &DeadEnd::is_canonical);
}

BrakeState brake_state(Store& store, const Config& config, const Program& program,
                       CallableId flow) {
  const auto behaviour = program.behaviour(flow).hex();
  Journal journal(store);
  BrakeState state{.last_act = journal.newest(kBrakeTopic, behaviour)};
  const auto release =
      state.is_stopped() ? journal.newest(kBrakeTopic, behaviour, "released") : state.last_act;
  for (auto& fault : Faults(store).independent(behaviour, release ? release->entry : 0)) {
    if (!still_applies(fault, config, program)) continue;
    const auto known = std::ranges::find_if(state.dead_ends, [&](const DeadEnd& each) {
      return is_same_fault(each.evidence.front(), fault);
    });
    (known != state.dead_ends.end() ? *known : state.dead_ends.emplace_back())
        .evidence.push_back(std::move(fault));
  }
  return state;
}

std::optional<Error> find_brake(Store& store, const Config& config, const Program& program,
                                CallableId flow) {
  const auto state = brake_state(store, config, program, flow);
  if (!state.is_engaged()) return std::nullopt;
  const auto why =
      state.last_act && state.is_stopped()
          ? fmt::format("{} stopped it at {}: {}\n`flowvm brake release` lets it run again.",
                        state.last_act->actor, format_time(state.last_act->time),
                        state.last_act->body["reason"].text())
          : cite(*std::ranges::find_if(state.dead_ends, &DeadEnd::is_canonical));
  return Error{"brake_engaged", fmt::format("the brake refuses `{}`: {}", program[flow].name, why)};
}

std::optional<FaultRow> fault_row(const Program& program, const RunState& state) {
  // The model of a trial or a consultation is whatever a command was told.
  if (!state.ended || !state.ending || state.ending->fault.is_null() ||
      !state.facts["trial"].is_null() || state.facts["link"]["relation"] == "consultation")
    return std::nullopt;
  const auto& fault = state.ending->fault;
  const auto callee = program.find(fault["callee"].text());
  if (!callee) return std::nullopt;
  const auto& bundle = program.bundle();
  return FaultRow{
      .run = state.id(),
      .behaviour = program.behaviour(state.flow).hex(),
      .checksum = state.facts["checksum"].text(),
      .file = bundle.sources[bundle.maps[std::to_underlying(state.flow)].declared.source].path,
      .flow = program[state.flow].name,
      .site = std::string(site_name(program[state.flow], state.ending_pc.value_or(0))),
      .fault_class = fault["class"].text(),
      .callee = fault["callee"].text(),
      .aim = aim_of(program[*callee]),
      .address = fault["address"].text(),
      .event = fault["event"].integer(),
      .time = state.now};
}

std::string address_of(const Config& config, const Callable& callee) {
  constexpr std::size_t kDigits = 16;
  const auto& model = callee.settings["model"].text();
  const auto& endpoints = model.empty() ? config.connections : config.providers;
  const auto found = endpoints.find(model.empty() ? callee.settings["connection"].text()
                                                  : model.substr(0, model.find('/')));
  if (found == endpoints.end()) return "";
  const auto& endpoint = found->second;
  return sha256({to_json(List{endpoint.base_url, endpoint.api, endpoint.command})})
      .hex()
      .substr(0, kDigits);
}

std::string aim_of(const Callable& callee) {
  Names parts;
  for (const auto* name : {"model", "connection", "tool", "method", "path"}) {
    if (const auto& part = callee.settings[name]; !part.is_null()) parts.push_back(part.text());
  }
  return join(parts, " ");
}

}  // namespace flow
