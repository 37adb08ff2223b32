#include "vm/tables/targets.h"

#include <algorithm>
#include <set>

#include "vm/tables/rows.h"
#include "vm/tables/spelling.h"

namespace flow::tables {
namespace {

/// The columns that `--map` means by a heading, or by a place such as `#3`.
std::vector<std::size_t> columns_named(const std::string& name, const Names& headings) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  const auto key = name_key(name);
  for (std::size_t column = 0; column < headings.size(); ++column) {
    if (headings[column] == name || fmt::format("#{}", column + 1) == name) exact.push_back(column);
    if (name_key(headings[column]) == key) loose.push_back(column);
  }
  if (exact.empty() && loose.empty()) {
    refuse("--map: the table has no column `{}`{}", shorten(name), did_you_mean(name, headings));
  }
  return exact.empty() ? loose : exact;
}

}  // namespace

const Names& aliases_of(const Member& member) {
  return without_null(*member.type).constraints.aliases;
}

Targets::Targets(const Type& parameters, const std::map<std::string, std::string>& map)
    : has_lone_record_(parameters.members.size() == 1 &&
                       without_null(parameters.members.front().type)->is(Type::Kind::Record)) {
  for (const auto& member : parameters.members) parameters_.push_back(add(member, {}, {""}));
  for (const auto& [column, parameter] : map) {
    auto& target = chosen_[column];
    if (parameter.empty()) continue;
    const auto found = candidates(parameter);
    if (found.size() != 1) {
      refuse("--map: the flow has no parameter `{}`; it has {}", shorten(parameter),
             all_.empty() ? "none" : quote_list(leaves(), "and"));
    }
    target = found.front();
  }
}

std::size_t Targets::add(const Member& member, std::optional<std::size_t> parent,
                         const Names& prefixes) {
  const auto index = all_.size();
  all_.push_back({parent ? all_[*parent].path + "." + member.name : member.name, &member, parent});
  const bool is_lone = has_lone_record_ && !parent;
  const auto answer_to = [&](const std::string& heading, Rank rank) {
    auto& known = by_key_[name_key(heading)][is_lone ? Rank::LoneRecord : rank];
    if (known.empty() || known.back() != index) known.push_back(index);
  };
  Names paths = is_lone ? Names{""} : Names{};
  for (const auto& prefix : prefixes) {
    paths.push_back(prefix + member.name);
    answer_to(paths.back(), Rank::Name);
  }
  for (const auto& alias : aliases_of(member)) {
    answer_to(alias, Rank::Alias);
    for (const auto& prefix : prefixes) answer_to(prefix + alias, Rank::Alias);
    paths.push_back(alias);
  }
  for (const auto& field : without_null(member.type)->members) {
    const auto part = add(field, index, paths);
    all_[index].parts.push_back(part);
  }
  return index;
}

Names Targets::leaves() const {
  Names paths;
  for (const auto& target : all_) {
    if (target.parts.empty()) paths.push_back(target.path);
  }
  return paths;
}

std::vector<std::size_t> Targets::candidates(const std::string& heading) const {
  const auto known = by_key_.find(name_key(heading));
  if (known == by_key_.end()) return {};
  const auto& best = known->second.begin()->second;
  for (const auto target : best) {
    const auto& path = all_[target].path;
    if (path == heading || (has_lone_record_ && path == all_.front().path + "." + heading)) {
      return {target};
    }
  }
  return best;
}

bool Targets::recognises(const std::string& heading) const {
  const auto key = name_key(heading);
  return by_key_.contains(key) || std::ranges::any_of(chosen_, [&](const auto& choice) {
           return !choice.first.starts_with('#') && name_key(choice.first) == key;
         });
}

Targets::Assignment Targets::assign(const Names& headings, bool is_header) const {
  Assignment assigned(headings.size());
  std::set<std::size_t> settled_columns;
  std::set<std::optional<std::size_t>> settled_targets;
  for (const auto& [name, target] : chosen_) {
    for (const auto column : columns_named(name, headings)) {
      if (!settled_columns.insert(column).second && assigned[column] != target) {
        refuse("--map gives the column `{}` twice", shorten(headings[column]));
      }
      assigned[column] = target;
    }
    settled_targets.insert(target);
  }
  for (std::size_t column = 0; column < headings.size(); ++column) {
    if (settled_columns.contains(column)) continue;
    auto found = candidates(headings[column]);
    std::erase_if(found, [&](std::size_t target) { return settled_targets.contains(target); });
    if (found.size() > 1) {
      refuse("the column `{0}` could be `{1}` or `{2}`; choose, as in --map '{0}={1}'",
             shorten(headings[column]), all_[found[0]].path, all_[found[1]].path);
    }
    if (!found.empty()) assigned[column] = found.front();
  }
  if (is_header) refuse_repeats(headings, assigned);
  return assigned;
}

void Targets::refuse_repeats(const Names& headings, const Assignment& assigned) const {
  std::map<std::size_t, std::size_t> column_of;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const auto target = assigned[column];
    if (!target) continue;
    const auto [first, is_new] = column_of.try_emplace(*target, column);
    if (is_new) continue;
    refuse("columns {0} (`{1}`) and {2} (`{3}`) both give `{4}`; choose, as in --map '#{0}={4}'",
           first->second + 1, shorten(headings[first->second]), column + 1,
           shorten(headings[column]), all_[*target].path);
  }
  for (const auto& [part, part_column] : column_of) {
    for (auto whole = all_[part].parent; whole; whole = all_[*whole].parent) {
      if (!column_of.contains(*whole)) continue;
      refuse("the columns `{0}` and `{1}` both give `{2}`; leave one out, as in --map '{0}='",
             shorten(headings[column_of[*whole]]), shorten(headings[part_column]), all_[part].path);
    }
  }
}

}  // namespace flow::tables
