#include "compiler/check/scope.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <ranges>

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

void add_comparison(Facts& facts, TermRef place, TermRef constant, bool equal) {
  const auto& value = constant->value;
  if (equal != value.is_null()) add_not_null(facts, place);
  const auto& choices = without_null(*place->type).choices;
  if (value.is_null() || choices.empty()) return;
  if (!equal) {
    facts.push_back({place, place->type, constant});
  } else if (std::ranges::find(choices, value.text()) != choices.end()) {
    facts.push_back({.place = place, .type = literal_type({value.text()}), .lists_values = true});
  }
}

/// The choices that the facts leave. One that would leave none is passed over.
Names choices_left(const Names& choices, std::span<const Fact* const> facts) {
  using Set = llvm::DenseSet<llvm::StringRef>;
  Set left(choices.begin(), choices.end());
  for (const auto* fact : facts) {
    if (fact->other_than != nullptr) {
      if (left.size() > 1) left.erase(fact->other_than->value.text());
      continue;
    }
    Set shared;
    for (const auto& choice : without_null(*fact->type).choices) {
      if (left.contains(choice)) shared.insert(choice);
    }
    if (!shared.empty()) left = std::move(shared);
  }
  Names in_order;
  std::ranges::copy_if(choices, std::back_inserter(in_order),
                       [&](const std::string& choice) { return left.contains(choice); });
  return in_order;
}

TypeRef narrowed_by(const Facts& facts, TermRef place) {
  auto present = without_null(place->type);
  bool may_be_null = place->type->allows_null();
  std::vector<const Fact*> about_it;
  for (const auto& fact : std::views::reverse(facts)) {
    if (!same_term(fact.place, place)) continue;
    // Earlier facts add nothing to this, which keeps the arms of a long `match` cheap.
    if (fact.lists_values && present->choices.size() > 1) {
      present = fact.type;
      may_be_null = false;
      break;
    }
    may_be_null &= fact.other_than != nullptr || fact.type->allows_null();
    about_it.push_back(&fact);
  }
  if (about_it.empty() && present == without_null(place->type)) return place->type;
  std::ranges::reverse(about_it);
  if (auto left = choices_left(present->choices, about_it); left.size() < present->choices.size())
    present = literal_type(std::move(left));
  return may_be_null ? optional_of(present) : present;
}

/// What holds whichever of the two is so.
void add_either(Facts& facts, const Facts& one, const Facts& other) {
  for (auto fact = one.begin(); fact != one.end(); ++fact) {
    const auto* place = fact->place;
    const auto same = [&](const Fact& earlier) { return same_term(earlier.place, place); };
    if (!is_place(place) || std::any_of(one.begin(), fact, same)) continue;
    const auto lists_values = [&](const Fact& each) { return each.lists_values && same(each); };
    auto type = common_type(narrowed_by(one, place), narrowed_by(other, place));
    const bool is_listed = type->literal && std::ranges::any_of(one, lists_values) &&
                           std::ranges::any_of(other, lists_values);
    facts.push_back({.place = place, .type = std::move(type), .lists_values = is_listed});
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
    if (is_place(place) && other->is_constant()) add_comparison(facts, place, other, truth);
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
