#include "compiler/check/typing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace flow::check {
namespace {

using enum Type::Kind;

template <class Test>
bool any_part(const Type& type, Test test) {
  const auto in_member = [&](const Member& member) { return any_part(*member.type, test); };
  return test(type) || (type.inner && any_part(*type.inner, test)) ||
         std::ranges::any_of(type.members, in_member);
}

template <class Change>
TypeRef map_parts(const TypeRef& type, Change change) {
  if (!type->inner && type->members.empty()) return type;
  Type copy = *type;
  bool changed = false;
  const auto apply = [&](TypeRef& part) {
    auto next = change(part);
    changed |= next != part;
    part = std::move(next);
  };
  if (copy.inner) apply(copy.inner);
  for (auto& member : copy.members) apply(member.type);
  if (!changed) return type;
  copy.name.clear();
  return copy.is(Optional) ? optional_of(copy.inner) : make_type(std::move(copy));
}

/// Those of `type` that `other` lacks, in their order.
Names choices_beyond(const Type& type, const Type& other) {
  auto beyond = type.choices;
  if (beyond.size() == 1)
    return std::ranges::find(other.choices, beyond.front()) != other.choices.end() ? Names()
                                                                                   : beyond;
  const llvm::DenseSet<llvm::StringRef> known(other.choices.begin(), other.choices.end());
  std::erase_if(beyond, [&](const std::string& choice) { return known.contains(choice); });
  return beyond;
}

bool fits(const Type& from, const Type& to, bool json_fits) {
  if (&from == &to || from.is(Unknown) || to.is(Unknown) || from.is(Never) || to.is(Json))
    return true;
  if (from.is(Json)) return json_fits;
  switch (to.kind) {
    case Optional: return from.is(Null) || fits(without_null(from), *to.inner, json_fits);
    case Number: return from.is_numeric();
    case String: return from.is_textual();
    case Enum:
      return from.is(Enum) && from.choices.size() <= to.choices.size() &&
             choices_beyond(from, to).empty();
    case List: return from.is(List) && fits(*from.inner, *to.inner, json_fits);
    case Record:
      return from.is(Record) && std::ranges::all_of(to.members, [&](const Member& wanted) {
               const auto* given = from.find(wanted.name);
               return given != nullptr ? fits(*given->type, *wanted.type, json_fits)
                                       : !wanted.required();
             });
    default: return from.kind == to.kind;
  }
}

/// The values of `other` need not meet the constraints of `wider`.
TypeRef covering(const TypeRef& wider, const TypeRef& other) {
  const auto& present = without_null(other);
  return present == without_null(wider) || present->is(Never) ? wider : bare(wider);
}

TypeRef common_enum(const Type& a, const Type& b) {
  // Past this, a list of string literals is just a list of strings.
  constexpr std::size_t kMostInferred = 64;
  auto choices = a.choices;
  std::ranges::move(choices_beyond(b, a), std::back_inserter(choices));
  if (!a.literal || !b.literal) return enum_of(std::move(choices));
  return choices.size() > kMostInferred ? string_type() : literal_type(std::move(choices));
}

/// A field that only one side has takes its default on the other, or else becomes optional.
TypeRef common_record(const Type& a, const Type& b) {
  std::vector<Member> members;
  const auto add_lone = [&](const Member& member) {
    members.push_back(member.fallback ? member : Member{member.name, optional_of(member.type)});
  };
  for (const auto& member : a.members) {
    if (const auto* other = b.find(member.name)) {
      members.push_back({member.name, common_type(member.type, other->type)});
      if (!members.back().type) return nullptr;
    } else {
      add_lone(member);
    }
  }
  for (const auto& member : b.members) {
    if (a.find(member.name) == nullptr) add_lone(member);
  }
  return record_of(std::move(members));
}

}  // namespace

TypeRef literal_type(Names choices) {
  return make_type({.kind = Enum, .choices = std::move(choices), .literal = true});
}

bool assignable(const Type& from, const Type& to) { return fits(from, to, false); }
bool checkable(const Type& from, const Type& to) { return fits(from, to, true); }

bool needs_reshaping(const Type& from, const Type& to) {
  if (&from == &to) return false;
  if (from.is(Optional)) return needs_reshaping(*from.inner, to);
  if (to.is(Optional)) return needs_reshaping(from, *to.inner);
  if (from.is(List) && to.is(List)) return needs_reshaping(*from.inner, *to.inner);
  if (!from.is(Record) || !to.is(Record)) return false;
  return from.members.size() != to.members.size() ||
         std::ranges::any_of(to.members, [&](const Member& wanted) {
           const auto* given = from.find(wanted.name);
           return given == nullptr || needs_reshaping(*given->type, *wanted.type);
         });
}

bool has_constraints(const Type& type) {
  return any_part(type, [](const Type& part) { return part.constraints != Constraints{}; });
}

bool mentions_unknown(const Type& type) {
  return any_part(type, [](const Type& part) { return part.is(Unknown); });
}

TypeRef common_type(const TypeRef& a, const TypeRef& b) {
  if (a->is(Unknown) || b->is(Unknown)) return unknown_type();
  if (assignable(*b, *a) && !needs_reshaping(*b, *a)) return covering(a, b);
  if (assignable(*a, *b) && !needs_reshaping(*a, *b)) return covering(b, a);
  if (a->allows_null() || b->allows_null()) {
    const auto inner = common_type(without_null(a), without_null(b));
    return inner ? optional_of(inner) : nullptr;
  }
  if (a->is(Enum) && b->is(Enum)) return common_enum(*a, *b);
  if (a->is(Record) && b->is(Record)) return common_record(*a, *b);
  const auto item = a->is(List) && b->is(List) ? common_type(a->inner, b->inner) : nullptr;
  return item ? list_of(item) : nullptr;
}

TypeRef bare(const TypeRef& type) {
  auto inside = map_parts(type, bare);
  const auto has_default = [](const Member& member) { return member.fallback.has_value(); };
  if (inside->constraints == Constraints{} && std::ranges::none_of(inside->members, has_default))
    return inside;
  Type copy = *inside;
  copy.constraints = {};
  copy.name.clear();
  for (auto& member : copy.members) member.fallback.reset();
  return make_type(std::move(copy));
}

TypeRef widen(const TypeRef& type) {
  return type->literal ? string_type() : map_parts(type, widen);
}

TypeRef loosen(const TypeRef& type) {
  if (type->is(Never) || type->is(Null)) return json_type();
  return type->is(Int) ? number_type() : map_parts(widen(type), loosen);
}

bool unify(const Type& pattern, const TypeRef& actual, Bindings& bindings) {
  if (actual->is(Unknown)) return true;
  if (pattern.is(Variable)) {
    bindings.emplace(pattern.name, actual);
    return pattern.name != "K" || actual->is_numeric() || actual->is_textual() || actual->is(Never);
  }
  if (pattern.is(Optional)) return unify(*pattern.inner, without_null(actual), bindings);
  if (pattern.is(List) && actual->is(List)) return unify(*pattern.inner, actual->inner, bindings);
  if (pattern.is(List) && actual->is(Never)) return unify(*pattern.inner, actual, bindings);
  return assignable(*actual, pattern);
}

TypeRef substitute(const TypeRef& pattern, const Bindings& bindings) {
  if (pattern->is(Variable)) {
    const auto found = bindings.find(pattern->name);
    return found != bindings.end() ? found->second : unknown_type();
  }
  return map_parts(pattern, [&](const TypeRef& part) { return substitute(part, bindings); });
}

}  // namespace flow::check
