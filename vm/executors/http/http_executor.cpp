#include "vm/executors/http/http_executor.h"

#include "vm/base/header_names.h"
#include "vm/base/json.h"
#include "vm/base/limits.h"
#include "vm/base/natives.h"
#include "vm/executors/transport/stopwatch.h"
#include "vm/executors/transport/url.h"

namespace flow {
namespace {

/// As in a query or a form: a null is left out, and a list repeats its name.
std::string url_encoded(const Value& record) {
  const auto escape = [](const Value& value) {
    return natives::url_escape(std::array<Value, 2>{value, false}).text();
  };
  Names pairs;
  for (const auto& [name, value] : record.fields()) {
    for (const auto& item : value.is(Value::Kind::List) ? value.items() : List{value}) {
      if (!item.is_null()) pairs.push_back(escape(name) + "=" + escape(item));
    }
  }
  return join(pairs, "&");
}

struct Connection {
  explicit Connection(const Endpoint& configured)
      : endpoint(configured), base(resolve_url(configured.base_url + "/", "./")) {}

  /// Whether a resolved URL is its own or lies under it. The base has a slash after its host and
  /// port, so a URL that begins with it has the same origin.
  [[nodiscard]] bool has(const std::string& url) const {
    return !base.empty() && (url + "/").starts_with(base);
  }

  const Endpoint& endpoint;
  std::string base;
};

std::string encode_body(const Value& body, const std::string& content_type) {
  if (content_type.contains("x-www-form-urlencoded") && body.is(Value::Kind::Record))
    return url_encoded(body);
  return content_type.contains("json") ? to_json(body) : to_text(body);
}

HttpRequest build_request(const Request& request, const Connection& connection,
                          const Secrets& secrets) {
  const auto& settings = request.callable().settings;
  const auto& rendered = request.rendered;
  HttpRequest http{.method = settings["method"].text(),
                   .url = connection.endpoint.base_url + rendered["path"].text(),
                   .headers = {{"Accept", "application/json, */*;q=0.5"}},
                   .timeout = request.timeout,
                   .writes = request.callable().effect == Effect::Write};
  if (const auto query = url_encoded(rendered["query"]); !query.empty())
    http.url += (http.url.contains('?') ? "&" : "?") + query;
  // The compiler escapes every value, but a bundle need not come from the compiler.
  if (!connection.has(normal_url(http.url)))
    fail("invalid_arguments", "the path leads out of its connection");

  std::string content_type = "application/json";
  if (rendered.find("body") != nullptr) http.headers.emplace_back("Content-Type", content_type);
  for (const auto& [name, value] : rendered["headers"].fields()) {
    if (is_reserved_header(name) || !is_header_name(name))
      fail("invalid_arguments", "an action cannot set the header {}", printable(name));
    if (value.is_null()) continue;
    http.headers.emplace_back(name, to_text(value));
    if (to_lower(name) == "content-type") content_type = to_lower(value.text());
  }
  if (const auto* header = settings.find("idempotency_header"))
    http.headers.emplace_back(header->text(), request.key);
  std::ranges::move(or_fail(secrets.headers_for(connection.endpoint)),
                    std::back_inserter(http.headers));

  if (const auto* body = rendered.find("body")) http.body = encode_body(*body, content_type);
  if (!http.body && http.method != "GET" && http.method != "DELETE") http.body = "";
  return http;
}

Result<Value> read_body(const HttpResponse& response, const Type& wanted) {
  if (wanted.is(Type::Kind::Null)) return Value();
  if (response.body.empty() && wanted.allows_null()) return Value();
  if (find_invalid_utf8(response.body)) return error("invalid_result", "it is not UTF-8 text");
  if (without_null(wanted).is_textual() &&
      !to_lower(response.header("content-type")).contains("json"))
    return Value(response.body);
  return parse_json(response.body);
}

Reply read_reply(const Callable& action, const HttpResponse& response) {
  const auto service = fmt::format("`{}`", action.settings["connection"].text());
  const auto& mapped = action.settings["outcomes"][std::to_string(response.status)];
  const bool succeeded = response.status / 100 == 2;
  const auto outcome = mapped.is_null() ? std::string(kSuccess) : mapped.text();
  const auto* wanted = action.outcome_type(outcome);
  const bool answered = wanted != nullptr && (succeeded || !mapped.is_null());
  if (!answered || (response.fault && !wanted->is(Type::Kind::Null)))
    return response.failure(service);

  const auto delivery = succeeded ? Delivery::Done : Delivery::Refused;
  auto value = read_body(response, *wanted);
  auto reply = value ? Reply{delivery, outcome, std::move(*value)}
                     : Reply::failure(delivery,
                                      {"invalid_result",
                                       fmt::format("{} answered {}, but not with JSON: {}", service,
                                                   response.status, value.error().message)});
  reply.facts = Value::record({{"status", response.status}});
  return reply;
}

class HttpCall final : public InFlight {
 public:
  HttpCall(Transport& transport, const Connection& connection, const Request& request,
           OnReply on_reply)
      : transport_(transport),
        connection_(connection),
        program_(request.program),
        action_(request.callable()),
        http_(build_request(request, connection, transport.secrets)),
        on_reply_(std::move(on_reply)) {
    send();
  }

 private:
  void send() {
    since_sent_ = {};
    exchange_ = transport_.http.send(http_, [this](const HttpResponse& response) {
      if (follows(response)) return send();
      std::exchange(on_reply_, nullptr)(read_reply(action_, response));
    });
  }

  /// Only a GET follows a redirect, and only within its connection, which its key belongs to.
  bool follows(const HttpResponse& response) {
    const auto location = response.header("location");
    const bool is_outcome =
        action_.settings["outcomes"].find(std::to_string(response.status)) != nullptr;
    if (response.status / 100 != 3 || location.empty() || is_outcome || !http_.may_repeat())
      return false;
    http_.url = resolve_url(http_.url, location);
    http_.timeout -= since_sent_.elapsed();
    return connection_.has(http_.url) && ++redirects_ <= limits::kRedirects && http_.timeout > 0;
  }

  Transport& transport_;
  Connection connection_;
  ProgramRef program_;
  const Callable& action_;
  HttpRequest http_;
  OnReply on_reply_;
  Stopwatch since_sent_;
  int redirects_ = 0;
  std::unique_ptr<InFlight> exchange_;
};

class HttpExecutor final : public Executor {
 public:
  explicit HttpExecutor(Transport& transport) : transport_(transport) {}

  Result<void> ready(const Callable& action) override {
    return attempt(
        [&] { or_fail(transport_.secrets.require_all(connection_of(action).endpoint)); });
  }

  std::unique_ptr<InFlight> send(const Request& request, OnReply on_reply) override {
    return std::make_unique<HttpCall>(transport_, connection_of(request.callable()), request,
                                      std::move(on_reply));
  }

 private:
  const Connection& connection_of(const Callable& action) {
    const auto& endpoint = web_connection_of(transport_.config, action);
    return connections_.try_emplace(&endpoint, endpoint).first->second;
  }

  Transport& transport_;
  std::map<const Endpoint*, Connection> connections_;
};

}  // namespace

std::unique_ptr<Executor> make_http_executor(Transport& transport) {
  return std::make_unique<HttpExecutor>(transport);
}

}  // namespace flow
