#include "compiler/check/scope.h"

#include <algorithm>

#include "compiler/check/typing.h"

namespace flow::check {
namespace {

using Kind = Term::Kind;

bool is_bool(TermRef term, bool truth) { return term->is_constant() && term->value == truth; }

/// `a?.b` can only have a value if `a` has one.
void add_not_null(Facts& facts, TermRef place) {
  if (place->is(Kind::Field)) add_not_null(facts, place->operands.front());
  if (place->type->is(TypeKind::Optional)) facts.push_back({place, place->type->inner});
}

void add_comparison(Facts& facts, TermRef place, const Value& constant, bool equal) {
  if (equal != constant.is_null()) add_not_null(facts, place);
  const auto& type = without_null(place->type);
  if (constant.is_null() || !type->is(TypeKind::Enum)) return;
  auto choices = type->choices;
  std::erase_if(choices, [&](const auto& choice) { return (choice == constant.text()) != equal; });
  if (choices.empty()) return;
  const auto rest = literal_type(std::move(choices));
  facts.push_back({place, !equal && place->type->allows_null() ? optional_of(rest) : rest});
}

/// The values of `type` that `known` has too.
TypeRef intersect(const TypeRef& type, const TypeRef& known) {
  auto present = without_null(type);
  const auto& allowed = without_null(known)->choices;
  auto choices = present->choices;
  const auto ruled_out = [&](const auto& each) { return std::ranges::count(allowed, each) == 0; };
  if (!allowed.empty() && std::erase_if(choices, ruled_out) > 0 && !choices.empty())
    present = literal_type(std::move(choices));
  return type->allows_null() && known->allows_null() ? optional_of(present) : present;
}

TypeRef narrowed_by(const Facts& facts, TermRef place) {
  auto type = place->type;
  for (const auto& fact : facts) {
    if (same_term(fact.place, place)) type = intersect(type, fact.type);
  }
  return type;
}

/// What holds whichever of the two is so.
void add_either(Facts& facts, const Facts& one, const Facts& other) {
  for (auto fact = one.begin(); fact != one.end(); ++fact) {
    const auto* place = fact->place;
    const auto same = [&](const Fact& earlier) { return same_term(earlier.place, place); };
    if (!is_place(place) || std::any_of(one.begin(), fact, same)) continue;
    facts.push_back({place, common_type(narrowed_by(one, place), narrowed_by(other, place))});
  }
}

void add_facts(Facts& facts, TermRef condition, bool truth) {
  const auto& operands = condition->operands;
  if (is_bool(condition, !truth)) {
    facts.push_back({condition, basic_type(TypeKind::Never)});  // This code never runs.
  } else if (condition->is(Kind::Conditional)) {
    // `a && b` is `a ? b : false`, and `a || b` is `a ? true : b`.
    if (is_bool(operands[truth ? 2 : 1], !truth)) {
      add_facts(facts, operands[0], truth);
      add_facts(facts, operands[truth ? 1 : 2], truth);
    } else if (is_bool(operands[truth ? 1 : 2], truth)) {
      add_either(facts, facts_from(operands[0], truth), facts_from(operands[truth ? 2 : 1], truth));
    }
  } else if (condition->is(Kind::Native) && condition->native == Native::invert) {
    add_facts(facts, operands[0], !truth);
  } else if (condition->is(Kind::Native) && condition->native == Native::equal) {
    const auto* place = operands[operands[0]->is_constant() ? 1 : 0];
    const auto* other = operands[operands[0]->is_constant() ? 0 : 1];
    if (is_place(place) && other->is_constant()) add_comparison(facts, place, other->value, truth);
  }
}

}  // namespace

bool is_place(TermRef term) {
  if (term->is(Kind::Native) && term->native == Native::index) {
    const auto* position = term->operands.back();
    return is_place(term->operands.front()) && (position->is_constant() || is_place(position));
  }
  return term->is(Kind::Variable) || (term->is(Kind::Field) && is_place(term->operands.front()));
}

Facts facts_from(TermRef condition, bool truth) {
  Facts facts;
  add_facts(facts, condition, truth);
  return facts;
}

Scope::Level::Level(Scope& scope, const Facts& facts)
    : scope_(scope),
      names_(scope.order_.size()),
      facts_(scope.facts_.size()),
      outer_start_(std::exchange(scope.level_start_, names_)) {
  scope.assume(facts);
}

Scope::Level::~Level() {
  for (; scope_.order_.size() > names_; scope_.order_.pop_back()) {
    scope_.bindings_[scope_.order_.back()].pop_back();
  }
  scope_.facts_.resize(facts_);
  scope_.level_start_ = outer_start_;
}

void Scope::declare(const std::string& name, TermRef term) {
  bindings_[name].push_back({term, order_.size()});
  order_.push_back(name);
}

void Scope::assume(const Facts& facts) { facts_.insert(facts_.end(), facts.begin(), facts.end()); }

TermRef Scope::find(std::string_view name) const {
  const auto found = bindings_.find(name);
  return found != bindings_.end() && !found->second.empty() ? found->second.back().term : nullptr;
}

TermRef Scope::find_in_level(std::string_view name) const {
  const auto* term = find(name);
  return term != nullptr && bindings_.at(name).back().position >= level_start_ ? term : nullptr;
}

TypeRef Scope::narrowed(TermRef place) const {
  const auto& type = place->type;
  if (!type->is(TypeKind::Optional) && !type->is(TypeKind::Enum)) return type;
  if (!place->is_constant()) return narrowed_by(facts_, place);
  // A test of a constant has been folded away. What it guards has a value, or else never runs.
  return !place->value.is_null() || never_runs() ? without_null(type) : type;
}

bool Scope::never_runs() const {
  return std::ranges::any_of(facts_,
                             [](const Fact& fact) { return fact.type->is(TypeKind::Never); });
}

}  // namespace flow::check
