#include "vm/executors/models/shapes.h"

#include "vm/base/conform.h"
#include "vm/base/json.h"

namespace flow::models {
namespace {

using Kind = Type::Kind;

std::string field_for(std::string_view outcome) {
  return outcome == kSuccess ? "value" : fmt::format("{}_value", outcome);
}

/// A field for each outcome's value, since no provider takes a union at the top of a schema.
TypeRef with_outcomes(const TypeRef& result, std::vector<Outcome> outcomes) {
  outcomes.insert(outcomes.begin(), {std::string(kSuccess), result});
  Names names;
  std::vector<Member> members;
  for (const auto& [name, type] : outcomes) {
    names.push_back(name);
    if (type->is(Kind::Null)) continue;
    // Not `optional_of`, which would leave a `json` required.
    members.push_back({field_for(name), make_type({Kind::Optional, without_null(type)}),
                       fmt::format("Give this when the outcome is \"{}\", and only then.", name)});
  }
  members.insert(members.begin(), {"outcome", enum_of(std::move(names)), "How the task ended."});
  return record_of(std::move(members));
}

/// The record that is asked for, or null for plain text.
TypeRef answer_type(const TypeRef& result, const std::vector<Outcome>& outcomes) {
  if (!outcomes.empty()) return with_outcomes(result, outcomes);
  if (result->is(Kind::Record)) return result;
  const bool any_text = result->is(Kind::String) && result->constraints == Constraints();
  return any_text || result->is(Kind::Null) ? nullptr : record_of({{"value", result}});
}

/// Makes schemas strict for as long as the provider has room for them.
class Lowering {
 public:
  explicit Lowering(const StrictRules& rules) : rules_(rules) {}

  Shape answer(const TypeRef& type) { return lower(type, false); }
  Shape tool(const TypeRef& type) { return lower(type, true); }

 private:
  Shape lower(const TypeRef& type, bool is_tool) {
    auto dialect = rules_.dialect;
    dialect.json_as_text = true;
    auto schema = json_schema(*type, dialect);
    sizes_.push_back(schema.size);
    // A model can mend a bad call but not a bad answer, so only answers are worth JSON in a string.
    const auto tools = tools_ + (is_tool ? 1 : 0);
    if (!(is_tool && schema.size.has_json) && rules_.allows(sizes_, tools)) {
      tools_ = tools;
      return {type, std::move(dialect), std::move(schema.json), true};
    }
    sizes_.pop_back();
    return {type, {}, json_schema(*type).json, false};
  }

  const StrictRules& rules_;
  std::vector<SchemaSize> sizes_;
  std::size_t tools_ = 0;
};

Value raised(const Value& value, const Type& type, const SchemaDialect& dialect) {
  if (type.is(Kind::Optional)) return value.is_null() ? value : raised(value, *type.inner, dialect);
  if (type.is(Kind::Json) && dialect.json_as_text && value.is(Value::Kind::Text))
    return or_fail(parse_json(value.text()));
  if (type.is(Kind::List) && value.is(Value::Kind::List)) {
    List items;
    for (const auto& item : value.items()) items.push_back(raised(item, *type.inner, dialect));
    return items;
  }
  if (!type.is(Kind::Record) || !value.is(Value::Kind::Record)) return value;
  Fields fields;
  for (const auto& [name, given] : value.fields()) {
    const auto* member = type.find(name);
    if (member == nullptr) {
      fields.push_back({name, given});
    } else if (!given.is_null() || !dialect.null_means_default(*member)) {
      fields.push_back({name, raised(given, *member->type, dialect)});
    }
  }
  return Value::record(std::move(fields));
}

Value answered(std::string_view outcome, Value value) {
  return Value::record({{"outcome", outcome}, {"value", std::move(value)}});
}

}  // namespace

Result<Value> Shape::raise(const Value& value) const {
  return attempt([&] { return within_limits(raised(value, *type, dialect)); });
}

Shapes::Shapes(const Request& request, const StrictRules& rules)
    : result_(request.result ? request.result : request.callable().result) {
  const auto& agent = request.callable();
  Lowering lowering(rules);
  if (const auto type =
          answer_type(result_, request.result ? std::vector<Outcome>() : agent.outcomes))
    answer_ = lowering.answer(type);
  for (const auto id : agent.grants) {
    const auto& granted = (*request.program)[id];
    tools_.push_back({tool_name(granted), granted.doc, lowering.tool(granted.parameters)});
  }
}

Result<Value> Shapes::read_answer(const std::string& text) const {
  if (!answer_ && result_->is(Kind::Null)) return answered(kSuccess, {});
  if (trim(text).empty()) return error("invalid_output", "the model's answer is empty");
  if (!answer_) return answered(kSuccess, text);
  auto value = parse_json(text);
  if (value) value = answer_->raise(*value);
  if (!value)
    return error("invalid_output", "the model's answer is not JSON: {}", value.error().message);
  return answer_->type == result_ ? answered(kSuccess, *value) : unwrap(*value);
}

Result<Value> Shapes::unwrap(const Value& wrapped) const {
  // Only the wrapper is checked here: an answer that ignored it must not pass for a null.
  auto members = answer_->type->members;
  for (auto& member : members) {
    if (member.name == "outcome") continue;
    if (!member.required()) member.fallback = Value();
    member.type = basic_type(Kind::Json);
  }
  if (const auto fits = conform(wrapped, *record_of(std::move(members)), Strictness::Exact); !fits)
    return error("invalid_output", "the model's answer does not fit its schema: {}",
                 fits.error().to_string());
  const auto outcome = wrapped["outcome"].is_null() ? kSuccess : wrapped["outcome"].text();
  return answered(outcome, wrapped[field_for(outcome)]);
}

Result<Value> Shapes::read_arguments(const std::string& tool, const Value& arguments) const {
  const auto found = std::ranges::find(tools_, tool, &Tool::name);
  const auto* shape = found != tools_.end() ? &found->parameters : nullptr;
  // Some servers send nothing for a tool that takes nothing. For any other, something was lost.
  if (shape != nullptr && shape->type->members.empty() && (arguments.is_null() || arguments == ""))
    return Value::record({});
  const auto parsed = arguments.is(Value::Kind::Text) ? parse_json(arguments.text()) : arguments;
  return parsed && shape != nullptr ? shape->raise(*parsed) : parsed;
}

}  // namespace flow::models
