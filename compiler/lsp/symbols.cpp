// The outline of a file, and the search for a declaration by name.
#include "compiler/lsp/features.h"
#include "compiler/lsp/presentation.h"

namespace flow::lsp {
namespace {

bool declares(const Mention& mention) {
  return mention.entity->declared == mention.span && !trim(mention.entity->name).empty();
}

bool is_outlined_in(const Entity& parent, const Entity& child) {
  return child.sort == Sort::Site || child.sort == Sort::Outcome ||
         (child.sort == Sort::Field && parent.sort == Sort::Type);
}

Value named(const Entity& entity) {
  return Value::record({{"name", entity.name}, {"kind", look_of(entity.sort).symbol_kind}});
}

Value tree_node(const Analysis& analysis, const Mention& mention) {
  const auto& entity = *mention.entity;
  return named(entity).with({{"detail", heading(mention)},
                             {"range", analysis.range(entity.whole.value_or(mention.span))},
                             {"selectionRange", analysis.range(mention.span)}});
}

List children_of(const Analysis& analysis, const Entity& parent) {
  const auto mentions = analysis.own_mentions();
  List children;
  for (auto each = std::ranges::lower_bound(mentions, parent.whole->at_start(), {}, &Mention::span);
       each != mentions.end() && each->span.end <= parent.whole->end; ++each) {
    if (declares(*each) && is_outlined_in(parent, *each->entity))
      children.push_back(tree_node(analysis, *each));
  }
  return children;
}

/// Whether the letters of `query` come in `name` in that order.
bool matches(std::string_view name, std::string_view query) {
  for (const char letter : to_lower(name)) {
    if (query.starts_with(letter)) query.remove_prefix(1);
  }
  return query.empty();
}

void add_matches(const Analysis& analysis, std::string_view query, List& found) {
  for (const auto& mention : analysis.own_mentions()) {
    const auto& entity = *mention.entity;
    if (declares(mention) && entity.whole && entity.sort != Sort::Module &&
        matches(entity.name, query))
      found.push_back(named(entity).with({{"location", analysis.location(mention.span)}}));
  }
}

}  // namespace

Value document_symbols(const Request& request) {
  const auto analysis = request.analyse();
  List symbols;
  if (!request.workspace.client.symbol_trees) {
    add_matches(analysis, "", symbols);
    return symbols;
  }
  for (const auto& mention : analysis.own_mentions()) {
    if (declares(mention) && mention.entity->whole)
      symbols.push_back(tree_node(analysis, mention)
                            .with({{"children", children_of(analysis, *mention.entity)}}));
  }
  return symbols;
}

Value workspace_symbols(Workspace& workspace, const std::string& query) {
  List found;
  for (const auto& path : workspace.all_paths()) {
    if (workspace.read(path))
      add_matches({workspace, path, {.index = true}}, to_lower(query), found);
  }
  return found;
}

}  // namespace flow::lsp
