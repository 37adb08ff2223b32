// The other tests are worth only as much as the mock is strict. Each of these takes a request that
// the mock accepted, breaks one rule in it, and sends it again.
#include "tests/models/agent_project.h"
#include "vm/executors/transport/transport.h"

namespace flow::test {
namespace {

struct Breach {
  std::string from;
  std::string to;
  std::string refusal;
};

class Replay {
 public:
  explicit Replay(ModelApi api)
      : project_(api, kClerk, {calls("price", R"({"item": "lamp"})"), says(kQuote)}) {
    REQUIRE(project_.output()["total"] == json("39.98"));
    request = project_.model.requests().back();
    request.body = to_json(request.json());
    REQUIRE(send(request).status == 200);
  }

  HttpResponse send(const Received& changed) {
    Headers headers;
    for (const auto* name : {"authorization", "content-type", "anthropic-version"})
      headers.emplace_back(name, changed.header(name));
    return transport_.http.send_and_wait(
        {"POST", project_.model.url() + changed.target, headers, changed.body, 60'000});
  }

  void require_refused(const std::vector<Breach>& breaches) {
    for (const auto& [from, to, refusal] : breaches) {
      CAPTURE(from, to, request.body);
      auto changed = request;
      REQUIRE(changed.body.contains(from));
      changed.body.replace(changed.body.find(from), from.size(), to);
      const auto response = send(changed);
      CHECK(response.status == 400);
      CHECK_THAT(response.body, Contains(refusal));
    }
  }

  Received request;

 private:
  AgentProject project_;
  Transport transport_{Config()};
};

const std::string kItem = R"("item":{"type":"string"})";

Breach item_as(const std::string& schema, std::string refusal) {
  return {kItem, R"("item":)" + schema, std::move(refusal)};
}

std::string object_of(int count, std::string_view schema, bool required) {
  Fields properties;
  Names names;
  for (int i = 0; i < count; ++i) {
    properties.push_back({fmt::format("p{}", i), json(schema)});
    if (required) names.push_back(properties.back().name);
  }
  return to_json(json(R"({"type": "object", "additionalProperties": false})")
                     .with({{"properties", Value::record(properties)}, {"required", names}}));
}

TEST_CASE("every mock refuses a wrong key, path, parameter, name or schema") {
  Replay replay(EACH_API);
  auto wrong_key = replay.request;
  wrong_key.headers["authorization"] = "Bearer another";
  CHECK(replay.send(wrong_key).status == 401);
  auto wrong_path = replay.request;
  wrong_path.target = "/v1" + wrong_path.target;
  CHECK(replay.send(wrong_path).status == 404);

  replay.require_refused({
      {R"("model":)", R"("colour":1,"model":)", "unknown parameter colour"},
      {R"("name":"jot")", R"("name":"crm.jot")", "does not match"},
      {R"("name":"jot")", R"("name":"price")", "unique"},
      {R"("model":)", R"("tool_choice":"never","model":)", "invalid tool_choice"},
      item_as("{}", "either type or anyOf"),
      item_as(R"({"type":"object"})", "additionalProperties"),
      item_as(R"({"oneOf":[]})", "oneOf"),
      item_as(R"({"type":"string","format":"phone"})", "format"),
  });
}

TEST_CASE("OpenAI's mocks refuse what strict mode lacks") {
  Replay replay(GENERATE(ModelApi::Responses, ModelApi::Chat));
  std::string deep = R"({"type":"string"})";
  for (int level = 0; level < 10; ++level) deep = object_of(1, deep, true);
  replay.require_refused({
      {R"(,"strict":true)", "", "strict must be given"},
      {R"(["item","count"])", R"(["item"])", "must be required"},
      item_as(R"({"type":"string","default":"x"})", "default"),
      item_as(R"({"type":"string","format":"uri"})", "format"),
      item_as(deep, "levels"),
      item_as(object_of(5'000, R"({"type":"string"})", true), "too many properties"),
      item_as(object_of(1'001, R"({"type":"string","enum":["a"]})", true), "too many enum"),
  });
}

TEST_CASE("the Responses mock wants its items back") {
  Replay(ModelApi::Responses)
      .require_refused({
          {R"("encrypted_content":")", R"("encrypted_content":"x)", "could not be verified"},
          {R"("type":"reasoning")", R"("role":"user")", "without its reasoning item"},
          {R"("call_id":"call_)", R"("call_id":"fc_)", "a result has no call"},
          {R"("type":"function_call_output")", R"("role":"user")", "a call has no result"},
      });
}

TEST_CASE("the Chat mock wants whole calls, each with its result") {
  Replay(ModelApi::Chat)
      .require_refused({
          {R"("tool_call_id":")", R"("tool_call_id":"x)", "a result has no call"},
          {R"("role":"tool")", R"("role":"user")", "a call has no result"},
          {R"("arguments":"{)", R"("arguments":"{{)", "invalid tool call arguments"},
      });
}

TEST_CASE("the Messages mock has Anthropic's own rules") {
  Replay replay(ModelApi::Messages);
  auto no_version = replay.request;
  no_version.headers.erase("anthropic-version");
  CHECK_THAT(replay.send(no_version).body, Contains("anthropic-version"));
  replay.require_refused({
      {R"("max_tokens":16000,)", "", "max_tokens is required"},
      {R"("model":)", R"("temperature":1,"model":)", "temperature"},
      {"Be brief.", "Be long.", "invalid signature"},
      {"What some of an item cost.", "Other words.", "invalid signature"},
      {R"("thinking":"")", R"("thinking":"x")", "invalid signature"},
      {R"("type":"thinking")", R"("type":"redacted_thinking")", "expected a thinking block"},
      {R"("type":"redacted_thinking")", R"("type":"text","text":"")", "non-empty"},
      {R"("tool_use_id":")", R"("tool_use_id":"x)", "a result has no call"},
      {R"("type":"tool_result")", R"("type":"text")", "a call has no result"},
      item_as(R"({"type":"number","minimum":1})", "minimum"),
      item_as(R"({"type":"string","maxLength":1})", "maxLength"),
      item_as(R"({"type":"array","items":{"type":"string"},"minItems":2})", "minItems"),
      item_as(object_of(25, R"({"type":"string"})", false), "too many optional"),
      item_as(object_of(17, R"({"type":["string","null"]})", true), "union types"),
  });
}

}  // namespace
}  // namespace flow::test
