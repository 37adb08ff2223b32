#include "compiler/check/recorder.h"

#include <algorithm>

namespace flow::check {
namespace {

/// What lists and optionals hold in the end.
const Type* innermost(const Type* type) {
  return type->inner ? innermost(type->inner.get()) : type;
}

bool gives(const ast::Entries& entries, std::string_view name) {
  return std::ranges::any_of(
      entries.list, [&](const ast::Entry& each) { return each.name && each.name->text == name; });
}

}  // namespace

void Recorder::finish(const Sources& sources) {
  if (!is_on()) return;
  auto& mentions = index_->mentions;
  std::erase_if(mentions,
                [&](const Mention& each) { return sources[each.span.file].expanded_from; });
  const auto place = [](const Mention& each) { return std::pair(each.span, each.is_key); };
  std::ranges::stable_sort(mentions, {}, place);
  const auto repeats = std::ranges::unique(mentions, {}, place);
  mentions.erase(repeats.begin(), repeats.end());
}

Entity* Recorder::declare(const ast::Name& name, Sort sort, const TypeRef& type) {
  if (!is_on()) return nullptr;
  auto*& entity = declared_[name.span];
  if (entity == nullptr) {
    entity = &index_->entities.emplace_back(Entity{name.text, sort, name.span});
    index_->mentions.push_back(
        {.span = name.span, .entity = entity, .is_key = sort == Sort::Field});
  }
  if (type) entity->type = type;
  return entity;
}

Entity* Recorder::declare(const ast::Declaration& declaration) {
  if (!is_on() || declaration.is(Sort::Broken)) return nullptr;
  auto* entity = declare(declaration.name, declaration.sort);
  entity->whole = declaration.span;
  entity->doc = declaration.doc;
  return entity;
}

void Recorder::declare_members(const Type& record, const std::vector<ast::Member>& written,
                               Sort sort) {
  if (!is_on()) return;
  for (const auto& member : written) {
    auto* entity = declare(member.name, sort, record.find(member.name.text)->type);
    entity->doc = member.doc;
    fields_.try_emplace({record.serial, member.name.text}, entity);
  }
}

void Recorder::declare_keys(const Type& record, const ast::Entries& entries) {
  if (!is_on()) return;
  for (const auto& [name, value] : entries.list) {
    // A key that replaces a field of a spread is that field.
    if (!name || fields_.contains({record.serial, name->text})) continue;
    fields_[{record.serial, name->text}] =
        declare(*name, Sort::Field, record.find(name->text)->type);
  }
}

void Recorder::declare_outcome(Span callable, const ast::Name& name, const TypeRef& type) {
  if (is_on()) outcomes_[{callable, name.text}] = declare(name, Sort::Outcome, type);
}

const Entity* Recorder::built_in(std::string_view name, Sort sort, const TypeRef& type) {
  return &index_->entities.emplace_back(
      Entity{.name = std::string(name), .sort = sort, .type = type});
}

/// A contract's `result` and `outcome` have the contract's place, but not its name.
const Entity* Recorder::entity_at(Span declared, std::string_view name, const TypeRef& type) {
  const auto found = declared_.find(declared);
  if (found != declared_.end() && found->second->name == name) return found->second;
  return built_in(name, Sort::Variable, type);
}

const Entity* Recorder::field(const Type& record, const Member& member) {
  const auto found = fields_.find({record.serial, member.name});
  return found != fields_.end() ? found->second : built_in(member.name, Sort::Field, member.type);
}

const Entity* Recorder::key(const std::string& name, const Type* typed) {
  return typed != nullptr ? field(*typed, *typed->find(name)) : built_in(name, Sort::Property);
}

void Recorder::use(const ast::Name& name, Span declared, const TypeRef& type) {
  if (is_on()) index_->mentions.push_back({name.span, entity_at(declared, name.text, type), type});
}

void Recorder::use_built_in(const ast::Name& name, Sort sort) {
  if (is_on()) index_->mentions.push_back({name.span, built_in(name.text, sort)});
}

void Recorder::use_field(const ast::Name& name, const Type& record) {
  const auto* member = is_on() ? record.find(name.text) : nullptr;
  if (member != nullptr)
    index_->mentions.push_back({name.span, field(record, *member), member->type});
}

void Recorder::use_outcome(const ast::Name& name, Span callable,
                           const std::vector<Outcome>& outcomes) {
  if (!is_on()) return;
  for (const auto& outcome : outcomes) {
    if (outcome.name != name.text && !at_cursor(name.span)) continue;
    const auto found = outcomes_.find({callable, outcome.name});
    const Mention mention{name.span, found != outcomes_.end()
                                         ? found->second
                                         : built_in(outcome.name, Sort::Outcome, outcome.type)};
    if (outcome.name == name.text) index_->mentions.push_back(mention);
    if (at_cursor(name.span)) add_offer(mention);
  }
}

void Recorder::use_keys(const ast::Entries& entries, const Names& accepted, const Type* typed,
                        bool may_be_positional) {
  if (!is_on()) return;
  for (const auto& [name, value] : entries.list) {
    if (name && std::ranges::count(accepted, name->text) > 0) {
      index_->mentions.push_back(
          {.span = name->span, .entity = key(name->text, typed), .is_key = true});
    } else if (name ? at_cursor(name->span)
                    : value->is(ast::Expr::Kind::Name) && at_cursor(value->span)) {
      only_keys_ = !may_be_positional;
      if (only_keys_) index_->offers.clear();
      for (const auto& each : accepted) {
        if (!gives(entries, each)) add_offer({.entity = key(each, typed), .is_key = true});
      }
    }
  }
}

void Recorder::open_call(const ast::Entries& entries, OpenCall call) {
  const auto span = call.span = entries.span;
  if (!at_cursor(span) || cursor_ == span.begin || cursor_ == span.end) return;
  if (index_->call && index_->call->span.begin > span.begin) return;
  const auto& all = call.parameters;
  const auto current = std::ranges::find_if(
      entries.list, [&](const ast::Entry& each) { return cursor_ <= each.value->span.end; });
  const auto is_active = [&](const Member& parameter) {
    if (current != entries.list.end() && current->name)
      return parameter.name == current->name->text;
    const auto unnamed_before = std::ranges::count_if(
        entries.list.begin(), current, [](const ast::Entry& each) { return !each.name; });
    return &parameter - all.data() >= unnamed_before && !gives(entries, parameter.name);
  };
  call.active = static_cast<std::size_t>(std::ranges::find_if(all, is_active) - all.begin());
  index_->call = std::move(call);
}

void Recorder::relate(const Type& one, const Type& other, bool inherits) {
  if (!is_on()) return;
  const auto& first = *innermost(&one);
  const auto& second = *innermost(&other);
  if (first.members.empty() || first.serial == second.serial) return;
  if (!related_.emplace(first.serial, second.serial).second) return;
  for (const auto& member : first.members) {
    const auto* counterpart = second.find(member.name);
    if (counterpart == nullptr) continue;
    relate(*member.type, *counterpart->type, inherits);
    const auto theirs = fields_.find({second.serial, member.name});
    if (theirs == fields_.end()) continue;
    if (const auto ours = fields_.find({first.serial, member.name}); ours != fields_.end()) {
      index_->twins.emplace_back(*ours->second->declared, *theirs->second->declared);
    } else if (inherits) {
      fields_[{first.serial, member.name}] = theirs->second;
    }
  }
}

bool Recorder::at_cursor(Span span) const {
  return cursor_ && span.file == FileId{} && span.begin <= *cursor_ && *cursor_ <= span.end;
}

void Recorder::add_offer(Mention offer) {
  if (!only_keys_ || offer.is_key || offer.entity->sort == Sort::Property)
    index_->offers.push_back(std::move(offer));
}

void Recorder::offer(std::string_view name, Span declared, const TypeRef& type) {
  add_offer({.entity = entity_at(declared, name, type), .narrowed = type});
}

void Recorder::offer_fields(const Type& record) {
  for (const auto& member : record.members)
    add_offer({.entity = field(record, member), .narrowed = member.type});
}

void Recorder::offer_words(Span place, const Names& words, Sort sort) {
  if (!at_cursor(place)) return;
  for (const auto& word : words) add_offer({.entity = built_in(word, sort)});
}

void Recorder::offer_choices(Span place, const TypeRef& type) {
  if (!type || !at_cursor(place)) return;
  for (const auto& choice : without_null(type)->choices)
    add_offer({.entity = built_in(choice, Sort::Choice)});
}

}  // namespace flow::check
