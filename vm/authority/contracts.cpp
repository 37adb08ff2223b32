#include "vm/authority/changes.h"
#include "vm/base/json.h"

namespace flow::authority {
namespace {

struct Obligation {
  std::string text;
  Evidence evidence;
  Names sites;
  std::optional<std::string> when;
  std::optional<Digest> judge;
};

std::vector<Obligation> obligations_of(const Program& program, const Callable& flow,
                                       const std::map<std::string, std::string>& renamed) {
  std::vector<Obligation> all;
  for (const auto& contract : flow.contracts) {
    for (const auto& promise : contract.promises) {
      Names sites;
      for (const auto site : promise.sites) {
        const auto& name = flow.sites[site].name;
        sites.push_back(renamed.contains(name) ? renamed.at(name) : name);
      }
      all.push_back(
          {promise.text, promise.evidence, std::move(sites),
           promise.when ? std::optional(meaning_of(flow, *promise.when)) : std::nullopt,
           contract.judge ? std::optional(program.fingerprint(*contract.judge)) : std::nullopt});
    }
  }
  return all;
}

/// How meeting `promise` could leave `other` unmet; nothing if it could not.
std::string gap(const Obligation& promise, const Obligation& other) {
  const auto elsewhere = std::ranges::find_if(
      promise.sites, [&](const auto& site) { return std::ranges::count(other.sites, site) == 0; });
  if (promise.evidence != other.evidence)
    return fmt::format("is met by `{}`, where it needed `{}`", name_of(promise.evidence),
                       name_of(other.evidence));
  if (elsewhere != promise.sites.end())
    return fmt::format("is now also met at step `{}`", *elsewhere);
  if (promise.when && promise.when != other.when)
    return other.when ? "applies to other results" : "now applies only to some results";
  // A judge reads the words, so with one they are part of what is promised.
  if (other.judge && !(promise.judge && promise.text == other.text))
    return "is no longer put to a judge";
  if (other.judge && promise.judge != other.judge) return "is put to a judge that has changed";
  return "";
}

bool is_implied(const Obligation& promise, const std::vector<Obligation>& by) {
  return std::ranges::any_of(by,
                             [&](const Obligation& each) { return gap(each, promise).empty(); });
}

}  // namespace

void compare_contracts(const Pair& pair, const std::map<std::string, std::string>& renamed,
                       Changes& changes) {
  const auto before = obligations_of(pair.old_program, *pair.before, renamed);
  const auto after = obligations_of(pair.new_program, pair.after, {});
  for (const auto& old : before) {
    if (is_implied(old, after)) continue;
    const auto same = std::ranges::find(after, old.text, &Obligation::text);
    changes.add(Direction::Widens, "the promise {} {}", preview(old.text, 200),
                same != after.end() ? gap(*same, old) : "is gone");
  }
  for (const auto& now : after) {
    const auto same = std::ranges::find(before, now.text, &Obligation::text);
    if (is_implied(now, before) || (same != before.end() && !is_implied(*same, after))) continue;
    changes.add(Direction::Narrows, "the promise {} is {}", preview(now.text, 200),
                same != before.end() ? "stricter" : "new");
  }
}

}  // namespace flow::authority
