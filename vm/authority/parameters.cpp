// A write's parameter types are its caps: `amount: untrusted number(max: 20)`.
#include "vm/authority/changes.h"
#include "vm/base/conform.h"
#include "vm/base/json.h"

namespace flow::authority {
namespace {

using Kind = Type::Kind;

/// Whether a bound lets through all that `than` keeps out, on the side where `sign` is 1 for a
/// maximum.
bool is_looser(const Value& bound, const Value& than, int sign) {
  if (than.is_null() || bound.is_null()) return !than.is_null();
  const auto amount = [](const Value& each) {
    return each.is_number() ? each.number() : Decimal(parse_duration(each.text()).value_or(0));
  };
  return (amount(bound) - amount(than)) * Decimal(sign) > Decimal();
}

bool has_looser_rules(const Constraints& rules, const Constraints& than) {
  const auto drops = [](const std::string& rule, const std::string& old) {
    return !old.empty() && rule != old;
  };
  return is_looser(rules.max, than.max, 1) || is_looser(rules.min, than.min, -1) ||
         drops(rules.pattern, than.pattern) || drops(rules.format, than.format);
}

bool accepts_more(const Type& type, const Type& than) {
  if (than.is(Kind::Json)) return false;
  if (than.is(Kind::Optional)) return accepts_more(without_null(type), *than.inner);
  const auto is_refused = [&](const std::string& choice) {
    return !attempt([&] { return conform_or_fail(choice, than, Strictness::Exact, "", ""); });
  };
  if (type.is(Kind::Enum)) return std::ranges::any_of(type.choices, is_refused);
  const bool narrower_kind = type.is(Kind::Int) && than.is(Kind::Number);
  if ((type.kind != than.kind && !narrower_kind) ||
      has_looser_rules(type.constraints, than.constraints))
    return true;
  const auto wider_field = [&](const Member& member) {
    const auto* old = than.find(member.name);
    return old == nullptr || accepts_more(*member.type, *old->type);
  };
  return std::ranges::any_of(type.members, wider_field) ||
         (type.is(Kind::List) && accepts_more(*type.inner, *than.inner));
}

}  // namespace

void compare_parameters(const Pair& pair, Changes& changes) {
  const auto& before = *pair.before;
  changes.compare_sets(before.untrusted, pair.after.untrusted,
                       "its parameter `{}` now takes untrusted data that no person sees",
                       "its parameter `{}` no longer takes untrusted data");
  for (const auto& parameter : pair.after.parameters->members) {
    const auto* old = before.parameters->find(parameter.name);
    if (old == nullptr) {
      changes.add(Direction::Widens, "has a new parameter, `{}: {}`", parameter.name,
                  shorten(spell(*parameter.type), 200));
      continue;
    }
    if (parameter.fallback && parameter.fallback != old->fallback)
      changes.add(Direction::Widens, "its parameter `{}` now defaults to {}", parameter.name,
                  preview(*parameter.fallback));
    const bool wider = accepts_more(*parameter.type, *old->type);
    if (!wider && !accepts_more(*old->type, *parameter.type)) continue;
    changes.add(wider ? Direction::Widens : Direction::Narrows,
                "its parameter `{}` takes {}: `{}`, where it was `{}`", parameter.name,
                wider ? "more" : "less", shorten(spell(*parameter.type), 200),
                shorten(spell(*old->type), 200));
  }
}

}  // namespace flow::authority
