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

/// One side's promises, indexed so that each of the other's is held against only a few of them.
class Obligations {
 public:
  explicit Obligations(std::vector<Obligation> obligations) : all(std::move(obligations)) {
    for (const auto& each : all) {
      by_text_.emplace(each.text, &each);
      by_place_.emplace(
          Place{each.sites.empty() ? "" : each.sites.front(), each.evidence, each.when}, &each);
    }
  }

  /// The first in these words.
  [[nodiscard]] const Obligation* worded(const std::string& text) const {
    const auto found = by_text_.lower_bound(text);
    return found != by_text_.end() && found->first == text ? found->second : nullptr;
  }

  /// One that does has no site that `promise` lacks, and the same condition or none.
  [[nodiscard]] bool imply(const Obligation& promise) const {
    const auto any_in = [&](const auto& range) {
      return std::any_of(range.first, range.second,
                         [&](const auto& entry) { return gap(*entry.second, promise).empty(); });
    };
    if (promise.judge) return any_in(by_text_.equal_range(promise.text));
    const auto any_at = [&](const std::string& site) {
      return any_in(by_place_.equal_range({site, promise.evidence, promise.when})) ||
             any_in(by_place_.equal_range({site, promise.evidence, std::nullopt}));
    };
    return std::ranges::any_of(promise.sites, any_at) || any_at("");
  }

  const std::vector<Obligation> all;

 private:
  /// The first site, the evidence and the condition.
  using Place = std::tuple<std::string, Evidence, std::optional<std::string>>;

  std::multimap<std::string_view, const Obligation*> by_text_;
  std::multimap<Place, const Obligation*> by_place_;
};

}  // namespace

void compare_contracts(const Pair& pair, const std::map<std::string, std::string>& renamed,
                       Changes& changes) {
  const Obligations before(obligations_of(pair.old_program, *pair.before, renamed));
  const Obligations after(obligations_of(pair.new_program, pair.after, {}));
  for (const auto& old : before.all) {
    if (after.imply(old)) continue;
    const auto* same = after.worded(old.text);
    changes.add(Direction::Widens, "the promise {} {}", preview(old.text, 200),
                same != nullptr ? gap(*same, old) : "is gone");
  }
  for (const auto& now : after.all) {
    const auto* same = before.worded(now.text);
    if (before.imply(now) || (same != nullptr && !after.imply(*same))) continue;
    changes.add(Direction::Narrows, "the promise {} is {}", preview(now.text, 200),
                same != nullptr ? "stricter" : "new");
  }
}

}  // namespace flow::authority
