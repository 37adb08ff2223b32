#include "vm/executors/models/faults.h"

namespace flow::models {
namespace {

using Words = std::initializer_list<std::string_view>;

/// The error object of any of the APIs. Local servers put a bare text there, or no wrapper.
class Complaint {
 public:
  explicit Complaint(const Value& body) : error_(body["error"].is_null() ? body : body["error"]) {}

  [[nodiscard]] const std::string& message() const {
    return error_.is(Value::Kind::Text) ? error_.text() : error_["message"].text();
  }

  [[nodiscard]] bool is_any_of(Words codes) const {
    return std::ranges::any_of(codes, [&](std::string_view code) {
      return error_["code"] == code || error_["type"] == code ||
             error_["details"]["error_code"] == code;
    });
  }

  [[nodiscard]] bool mentions(std::string_view word) const {
    return to_lower(message()).contains(word);
  }

 private:
  Value error_;
};

std::string code_of(int status, const Complaint& complaint) {
  if (complaint.is_any_of({"model_not_found"}) || (status == 404 && complaint.mentions("model")))
    return "model_not_found";
  if (complaint.is_any_of({"content_filter", "content_policy_violation"})) return "model_refused";
  const bool about_schema =
      complaint.is_any_of({"invalid_json_schema", "invalid_function_parameters"}) ||
      complaint.mentions("schema") || complaint.mentions("grammar");
  return (status == 400 || status == 422) && about_schema ? "schema_rejected" : "provider_failure";
}

bool may_pass(const HttpResponse& response, const Complaint& complaint) {
  // These come as 429 too, but waiting does not bring money back.
  if (complaint.is_any_of({"insufficient_quota", "credit_balance_exhausted",
                           "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
                           "organization_usage_limit_exceeded", "enforced_spend_limit_reached"}))
    return false;
  if (const auto advice = response.header("x-should-retry"); advice == "true" || advice == "false")
    return advice == "true";
  const int status = response.status;
  if (status / 100 == 2)
    return complaint.is_any_of({"server_error", "rate_limit_exceeded", "overloaded_error"});
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

}  // namespace

std::optional<Reply> find_fault(const HttpResponse& response, const Value& body,
                                const std::string& provider) {
  const bool succeeded = !response.fault && response.status / 100 == 2;
  if (succeeded && body.is(Value::Kind::Record) && body["error"].is_null()) return std::nullopt;

  const auto service = fmt::format("the provider `{}`", provider);
  const Complaint complaint(body);
  auto said = response;
  if (!complaint.message().empty()) said.body = complaint.message();
  auto reply = said.failure(service);
  const auto& code = reply.value["code"];
  if (code == "redirect_refused" || (response.fault && response.status < 300)) {
    if (code == "connection_failed") reply.value = reply.value.with({{"code", "provider_failure"}});
    return reply;
  }
  const auto named = code_of(response.status, complaint);
  const bool garbled = succeeded && !body.is(Value::Kind::Record);
  reply.value = reply.value.with({{"code", named}});
  reply.transient = named == "provider_failure" && (garbled || may_pass(response, complaint));
  return reply;
}

}  // namespace flow::models
