#include <filesystem>

#include "compiler/syntax/builder.h"

namespace flow::syntax {
namespace {

using TypeKind = ast::TypeExpr::Kind;

}  // namespace

ast::Declaration Builder::declaration(Grammar::DeclarationContext& rule, bool keep_unclosed) {
  ast::Declaration built{.span = span(rule), .doc = tokens_.doc_before(*rule.start)};
  // A body comes last, so all before it is whole.
  const auto* body = rule.getRuleContext<Grammar::BlockContext>(0);
  const bool kept = keep_unclosed && body != nullptr && body->start->getType() == Grammar::LBRACE;
  if (rule.exception != nullptr && !kept) {
    built.name = name_of_broken(rule);
  } else {
    fill_declaration(built, rule);
  }
  return built;
}

ast::Name Builder::name_of_broken(const ParserRuleContext& rule) const {
  const auto is_modifier = [](std::size_t type) {
    return type == Grammar::UNATTENDED || type == Grammar::READ || type == Grammar::WRITE;
  };
  const auto* keyword = rule.start;
  while (is_modifier(keyword->getType())) keyword = &tokens_.next(*keyword);
  // In `write pay(...)`, the keyword is what was left out.
  return name(keyword->getType() == Grammar::NAME && tokens_.text(tokens_.next(*keyword)) == "("
                  ? *keyword
                  : tokens_.next(*keyword));
}

void Builder::fill_declaration(ast::Declaration& out, Grammar::DeclarationContext& rule) {
  if (auto* imported = as<Grammar::ImportDeclarationContext>(rule))
    return fill_import(out, *imported);
  if (auto* callable = as<Grammar::CallableDeclarationContext>(rule))
    return fill_callable(out, *callable);
  if (auto* contract = as<Grammar::ContractDeclarationContext>(rule))
    return fill_contract(out, *contract);
  if (auto* test = as<Grammar::TestDeclarationContext>(rule)) {
    out.sort = Sort::Test;
    out.name = plain_string(*test->string());
    out.body = block(*test->block());
    return;
  }
  // The others are made of the same few parts.
  static const std::map<std::size_t, Sort> kSorts{
      {Grammar::TYPE, Sort::Type},     {Grammar::CONST, Sort::Constant},
      {Grammar::PROMPT, Sort::Prompt}, {Grammar::FUNCTION, Sort::Function},
      {Grammar::AGENT, Sort::Agent},   {Grammar::BOARDROOM, Sort::Boardroom},
      {Grammar::SKILL, Sort::Skill},   {Grammar::TRIGGER, Sort::Trigger}};
  out.sort = kSorts.at(rule.start->getType());
  out.name = name(tokens_.next(*rule.start));
  out.type = type(rule.getRuleContext<Grammar::TypeContext>(0));
  out.value = expr(rule.getRuleContext<Grammar::ExprContext>(0));
  if (auto* signature = rule.getRuleContext<Grammar::SignatureContext>(0))
    fill_signature(out, *signature);
  if (auto* all = rule.getRuleContext<Grammar::PropertiesContext>(0))
    out.properties = properties(*all);
  if (auto* trigger = as<Grammar::TriggerDeclarationContext>(rule)) {
    out.target = path(*trigger->qualifiedName());
    out.via = name(trigger->name(1));
  }
}

void Builder::fill_import(ast::Declaration& out, Grammar::ImportDeclarationContext& rule) {
  out.sort = Sort::Module;
  if (auto* quoted = rule.string()) {
    const auto file = plain_string(*quoted);
    out.value = nodes_.make(
        ast::Expr{.kind = ast::Expr::Kind::Literal, .span = file.span, .literal = file.text});
    out.name = {std::filesystem::path(file.text).stem().string(), file.span};
  } else {
    out.target = path(*rule.qualifiedName());
    out.name = out.target.parts.back();
  }
  if (rule.name() != nullptr) out.name = name(rule.name());
}

void Builder::fill_callable(ast::Declaration& out, Grammar::CallableDeclarationContext& rule) {
  out.sort = rule.block() != nullptr ? Sort::Flow : Sort::Action;
  if (rule.start->getType() == Grammar::UNATTENDED) out.unattended = tokens_.span(*rule.start);
  fill_signature(out, *rule.signature());
  out.effect_span = out.name.span;
  if (rule.effect != nullptr) {
    out.effect = rule.effect->getType() == Grammar::WRITE ? Effect::Write : Effect::Read;
    out.effect_span = tokens_.span(*rule.effect);
  }
  out.value = expr(rule.expr());
  if (rule.block() != nullptr) out.body = block(*rule.block());
  if (rule.properties() != nullptr) {
    out.via = name(rule.name());
    out.properties = properties(*rule.properties());
  }
}

void Builder::fill_contract(ast::Declaration& out, Grammar::ContractDeclarationContext& rule) {
  out.sort = Sort::Contract;
  out.name = name(rule.name());
  out.target = path(*rule.qualifiedName());
  out.properties.span = out.name.span;
  for (auto* item : rule.contractItem()) {
    if (item->key() != nullptr) {
      out.properties.list.push_back({key(*item->key()), expr(item->expr())});
      continue;
    }
    ast::Promise promise{
        plain_string(*item->string()), name(item->anyName()), {}, expr(item->expr())};
    for (auto* site : item->name()) promise.sites.push_back(name(site));
    out.promises.push_back(std::move(promise));
  }
}

void Builder::fill_signature(ast::Declaration& out, Grammar::SignatureContext& rule) {
  out.name = name(rule.name());
  out.parameters = members(rule.member());
  out.type = type(rule.type());
  for (auto* outcome : rule.outcome()) {
    out.outcomes.push_back({name(outcome->name()), type(outcome->type())});
  }
}

std::vector<ast::Member> Builder::members(const std::vector<Grammar::MemberContext*>& rules) {
  std::vector<ast::Member> all;
  for (auto* rule : rules) {
    ast::Member member{key(*rule->key()),
                       tokens_.doc_before(*rule->start),
                       {},
                       type(rule->type(0)),
                       expr(rule->expr())};
    if (rule->mark != nullptr) member.mark = name(*rule->mark);
    if (const auto* result = type(rule->type(1))) {
      member.type = nodes_.make(ast::TypeExpr{.kind = TypeKind::Lambda,
                                              .span = member.type->span.to(result->span),
                                              .parts = {member.type, result}});
    }
    all.push_back(std::move(member));
  }
  return all;
}

const ast::TypeExpr* Builder::type(Grammar::TypeContext* rule) {
  if (rule == nullptr) return nullptr;
  std::vector<const ast::TypeExpr*> parts;
  for (auto* part : rule->simpleType()) parts.push_back(simple_type(*part));
  if (parts.size() == 1) return parts.front();
  return nodes_.make(
      ast::TypeExpr{.kind = TypeKind::Union, .span = span(*rule), .parts = std::move(parts)});
}

const ast::TypeExpr* Builder::simple_type(Grammar::SimpleTypeContext& rule) {
  const auto* built = bare_type(rule);
  if (auto* constraints = rule.arguments()) {
    built = nodes_.make(ast::TypeExpr{.kind = TypeKind::Constrained,
                                      .span = span(rule),
                                      .parts = {built},
                                      .constraints = arguments(*constraints)});
  }
  if (rule.stop->getType() != Grammar::QUESTION) return built;
  return nodes_.make(
      ast::TypeExpr{.kind = TypeKind::Optional, .span = span(rule), .parts = {built}});
}

const ast::TypeExpr* Builder::bare_type(Grammar::SimpleTypeContext& rule) {
  if (rule.grouped != nullptr) return type(rule.grouped);
  ast::TypeExpr built{.kind = TypeKind::Null, .span = span(rule)};
  if (auto* named = rule.qualifiedName()) {
    built.kind = TypeKind::Named;
    built.path = path(*named);
  } else if (auto* choice = rule.string()) {
    built.kind = TypeKind::Choice;
    built.choice = plain_string(*choice).text;
  } else if (rule.item != nullptr) {
    built.kind = TypeKind::List;
    built.parts = {type(rule.item)};
  } else if (rule.start->getType() == Grammar::LBRACE) {
    built.kind = TypeKind::Record;
    built.members = members(rule.member());
  }
  return nodes_.make(std::move(built));
}

}  // namespace flow::syntax
