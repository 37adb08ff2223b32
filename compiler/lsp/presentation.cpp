#include "compiler/lsp/presentation.h"

#include "compiler/check/typing.h"

namespace flow::lsp {
namespace {

std::string signature_text(const Entity& entity) {
  const auto& callable = *entity.callable;
  Names parameters;
  for (const auto& each : callable.parameters->members) parameters.push_back(parameter_text(each));
  Names outcomes;
  for (const auto& [name, type] : callable.outcomes)
    outcomes.push_back(type->is(Type::Kind::Null) ? name
                                                  : fmt::format("{}({})", name, describe(*type)));
  auto text =
      fmt::format("{}{}({})", look_of(entity.sort).keyword, entity.name, join(parameters, ", "));
  if (callable.effect != Effect::None) text = fmt::format("{} {}", name_of(callable.effect), text);
  if (callable.unattended) text = "unattended " + text;
  if (!callable.result->is(Type::Kind::Null)) text += " -> " + describe(*callable.result);
  return outcomes.empty() ? text : text + " outcomes " + join(outcomes, ", ");
}

}  // namespace

const Look& look_of(Sort sort) {
  static const std::map<Sort, Look> kLooks{{Sort::Module, {"import ", 9, 2, "namespace"}},
                                           {Sort::Type, {"type ", 22, 23, "type"}},
                                           {Sort::Constant, {"const ", 21, 14, "variable"}},
                                           {Sort::Prompt, {"prompt ", 3, 12, "function"}},
                                           {Sort::Function, {"function ", 3, 12, "function"}},
                                           {Sort::Action, {"action ", 3, 12, "function"}},
                                           {Sort::Flow, {"flow ", 3, 12, "function"}},
                                           {Sort::Agent, {"agent ", 3, 12, "function"}},
                                           {Sort::Boardroom, {"boardroom ", 3, 12, "function"}},
                                           {Sort::Skill, {"skill ", 8, 11, "interface"}},
                                           {Sort::Contract, {"contract ", 8, 11, "interface"}},
                                           {Sort::Trigger, {"trigger ", 23, 24, "event"}},
                                           {Sort::Test, {"test ", 3, 6, "string"}},
                                           {Sort::Method, {"function ", 2, 6, "method"}},
                                           {Sort::Parameter, {"", 6, 13, "parameter"}},
                                           {Sort::Field, {"", 5, 8, "property"}},
                                           {Sort::Variable, {"let ", 6, 13, "variable"}},
                                           {Sort::Site, {"step ", 6, 13, "variable"}},
                                           {Sort::Outcome, {"outcome ", 20, 22, "enumMember"}},
                                           {Sort::Property, {"", 10, 7, "property"}},
                                           {Sort::Choice, {"", 20, 22, "string"}},
                                           {Sort::Keyword, {"", 14, 20, "keyword"}}};
  return kLooks.at(sort);
}

std::string type_text(const TypeRef& type) {
  return type && !check::mentions_unknown(*type) ? describe(*check::widen(type)) : "";
}

std::string parameter_text(const Member& parameter) {
  const auto type = type_text(parameter.type);
  if (type.empty()) return parameter.name;
  return fmt::format(
      "{}: {}{}", parameter.name, type,
      parameter.fallback ? " = " + shorten(spell(*parameter.fallback, *parameter.type)) : "");
}

std::string heading(const Mention& mention) {
  const auto& entity = *mention.entity;
  if (entity.callable != nullptr) return signature_text(entity);
  const auto type = entity.sort != Sort::Type ? type_text(mention.type()) : "";
  const bool bare = type.empty() || (entity.sort == Sort::Outcome && type == "null");
  return fmt::format("{}{}{}", look_of(entity.sort).keyword, entity.name, bare ? "" : ": " + type);
}

Value markdown(const std::string& text) {
  return Value::record({{"kind", "markdown"}, {"value", text}});
}

}  // namespace flow::lsp
