// The outline of a file, and the search for a declaration by name.
#include "compiler/lsp/features.h"
#include "compiler/lsp/presentation.h"
#include "compiler/lsp/uri.h"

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

/// From the syntax alone, so that no file's imports are read.
void add_matches(Workspace& workspace, const std::string& path, std::string_view query,
                 List& found) {
  const auto text = workspace.read(path);
  if (!text) return;
  Sources sources;
  Diagnostics ignored;
  const auto file = sources.add(SourceFile(path, *text));
  const auto tree = workspace.trees.parse(sources, file, ignored, Unclosed::Keep);
  const auto* open = workspace.find(key_of(path));
  const auto uri = open != nullptr ? open->uri : uri_from_path(path);
  const auto positions = open != nullptr ? workspace.positions(*open)
                                         : Positions(sources[file], "", workspace.client.encoding);
  for (const auto& each : tree->declarations) {
    const auto& [name, span] = each.name;
    if (each.is(Sort::Broken) || each.is(Sort::Module) || trim(name).empty() ||
        !matches(name, query))
      continue;
    const auto location = Value::record({{"uri", uri}, {"range", positions.range(span)}});
    found.push_back(named({name, each.sort}).with({{"location", location}}));
  }
}

}  // namespace

Value document_symbols(const Request& request) {
  List symbols;
  if (!request.workspace.client.symbol_trees) {
    add_matches(request.workspace, request.document.path, "", symbols);
    return symbols;
  }
  const auto analysis = request.analyse();
  for (const auto& mention : analysis.own_mentions()) {
    if (declares(mention) && mention.entity->whole)
      symbols.push_back(tree_node(analysis, mention)
                            .with({{"children", children_of(analysis, *mention.entity)}}));
  }
  return symbols;
}

Value workspace_symbols(Workspace& workspace, const std::string& query) {
  List found;
  for (const auto& path : workspace.all_paths())
    add_matches(workspace, path, to_lower(query), found);
  return found;
}

}  // namespace flow::lsp
