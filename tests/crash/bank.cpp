#include "tests/crash/bank.h"

#include "tests/crash/checks.h"
#include "tests/crash/model.h"
#include "tests/crash/script.h"
#include "vm/base/json.h"
#include "vm/base/limits.h"

namespace flow::sim {

void Bank::post(Millis arrival, const Request& request, OnAnswer on_answer) {
  on_the_way_.emplace(arrival, Letter{request, std::move(on_answer)});
}

std::optional<Millis> Bank::next_arrival() const {
  return on_the_way_.empty() ? std::nullopt : std::optional(on_the_way_.begin()->first);
}

void Bank::receive_next() {
  const auto letter = std::move(on_the_way_.extract(on_the_way_.begin()).mapped());
  letter.on_answer(serve(letter.request));
}

Value Bank::investigate(const std::string& tag) {
  std::erase_if(on_the_way_, [&](const auto& entry) {
    const auto& [request, on_answer] = entry.second;
    if (request.arguments["tag"] != tag) return false;
    on_answer(serve(request));
    return true;
  });
  return receipt(tag);
}

Value Bank::receipt(const std::string& tag) const {
  const auto found = effects_.find(tag);
  if (found == effects_.end()) return {};
  return Value::record({{"tag", tag}, {"amount", found->second["amount"]}});
}

std::optional<Reply> Bank::serve(const Request& request) {
  const auto& action = request.callable();
  if (action.via == Via::Agent) return model_turn(request);
  const auto& tag = request.arguments["tag"].text();
  if (action.name == "find") return Reply::success(receipt(tag));

  const auto& how = request.arguments["mood"].text();
  const bool first = tried_.insert(tag).second;
  if (how == mood::kSilent) return std::nullopt;
  if (how == mood::kRefuse) return Reply::failure(Delivery::Refused, {"http_error", "400"});
  if (how == mood::kDecline) return Reply{.delivery = Delivery::Refused, .outcome = "declined"};
  if (how == mood::kBusy && first)
    return Reply::failure(Delivery::Refused, {"rate_limited", "429"});
  if (!action.is_write_action()) {
    return Reply::success(
        Value::record({{"tag", tag}, {"amount", (request.arguments["amount"].integer() * 5) + 3}}));
  }
  const auto reply = write(request);
  return how == mood::kMute && first ? std::nullopt : std::optional(reply);
}

Reply Bank::write(const Request& request) {
  const auto& action = request.callable();
  const auto& body = request.rendered["body"];
  const auto& tag = body["tag"].text();
  const auto now = world_.clock.now();
  if (!action.settings["idempotency_header"].is_null()) {
    const auto [known, is_new] = keys_.emplace(request.key, now);
    if (!is_new && now - known->second < limits::kKeyFreshMs) {
      world_.note("bank: knew the key", tag);
      return Reply::success(receipt(tag));
    }
  }
  world_.note("bank: wrote", to_json(body));
  add_effect(effects_, body);
  return Reply::success(receipt(tag));
}

}  // namespace flow::sim
