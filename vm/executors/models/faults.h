#pragma once

#include "vm/executors/transport/http_client.h"

namespace flow::models {

/// The failure that a response is, if the provider gave no turn: with its code, and whether and
/// when to try again. `body` is null if it is not JSON.
std::optional<Reply> find_fault(const HttpResponse& response, const Value& body,
                                const std::string& provider);

}  // namespace flow::models
