#include "compiler/lsp/usages.h"

namespace flow::lsp {
namespace {

bool is_member(const Entity& entity) {
  return entity.sort == Sort::Field || entity.sort == Sort::Parameter;
}

}  // namespace

Usages::Usages(Workspace& workspace, const Analysis& origin, const Entity& entity)
    : declarations{origin.place(*entity.declared)} {
  const bool is_local = entity.sort == Sort::Variable;
  for (const auto& path :
       is_local ? Names{origin.checked.sources[FileId{}].path()} : workspace.all_paths()) {
    // A file can pass one imported record as another without naming any field.
    const auto text = workspace.read(path);
    if (text && (text->contains(entity.name) || (is_member(entity) && text->contains("import"))))
      analyses.emplace_back(workspace, path, Inquiry{.index = true});
  }
  add_twins();
  const auto is_blind = [&](const Analysis& each) {
    return std::ranges::none_of(each.checked.files, [&](const Checked::Source& file) {
      return std::ranges::count(declarations, each.key(file.id), &Place::file) > 0;
    });
  };
  std::erase_if(analyses, is_blind);
  for (const auto& analysis : analyses) collect(analysis);
}

void Usages::add_twins() {
  std::multimap<Place, Place> twins;
  for (const auto& analysis : analyses) {
    const auto& sources = analysis.checked.sources;
    for (const auto& [one, other] : analysis.index().twins) {
      if (sources[one.file].expanded_from || sources[other.file].expanded_from) continue;
      twins.emplace(analysis.place(one), analysis.place(other));
      twins.emplace(analysis.place(other), analysis.place(one));
    }
  }
  std::vector<Place> pending(declarations.begin(), declarations.end());
  while (!pending.empty()) {
    const auto [first, last] = twins.equal_range(pending.back());
    pending.pop_back();
    for (const auto& [known, twin] : std::ranges::subrange(first, last)) {
      if (declarations.insert(twin).second) pending.push_back(twin);
    }
  }
}

void Usages::collect(const Analysis& analysis) {
  const auto is_ours = [&](const Mention& mention) {
    const auto& declared = mention.entity->declared;
    return declared && !analysis.checked.sources[declared->file].expanded_from &&
           declarations.contains(analysis.place(*declared));
  };
  const auto& mentions = analysis.index().mentions;
  for (const auto& mention : mentions) {
    if (!is_ours(mention)) continue;
    Usage usage{&analysis, mention.span, mention.entity->declared == mention.span};
    for (const auto& half : std::ranges::equal_range(mentions, mention.span, {}, &Mention::span)) {
      if (!is_ours(half)) (half.is_key ? usage.keeps_key : usage.keeps_value) = true;
    }
    all.try_emplace(analysis.place(mention.span), usage);
  }
}

}  // namespace flow::lsp
