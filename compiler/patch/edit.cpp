#include "compiler/patch/edit.h"

#include <algorithm>

#include "compiler/syntax/parse.h"

namespace flow {
namespace {

using Blocks = std::vector<const ast::Block*>;

struct Replacement {
  Span span;
  std::string text;
};

Blocks blocks_in(const ast::Statement& statement) {
  Blocks blocks;
  const auto add_bodies = [&](const auto& parts) {
    for (const auto& part : parts) blocks.push_back(&part.body);
  };
  std::visit(
      [&](const auto& node) {
        if constexpr (requires { node.body; }) blocks.push_back(&node.body);
        if constexpr (requires { node.handlers; }) add_bodies(node.handlers);
        if constexpr (requires { node.cases; }) add_bodies(node.cases);
        if constexpr (requires { node.arms; }) add_bodies(node.arms);
        if constexpr (requires { node.exhausted; }) {
          if (node.exhausted) blocks.push_back(&node.exhausted->body);
        }
        if constexpr (requires { node.compound; }) {
          if (node.compound != nullptr) blocks = blocks_in(*node.compound);
        }
      },
      statement.node);
  return blocks;
}

const ast::Step* find_step(const ast::Block& block, std::string_view name) {
  for (const auto* statement : block.statements) {
    const auto* step = std::get_if<ast::Step>(&statement->node);
    if (step != nullptr && step->name.text == name) return step;
    for (const auto* inner : blocks_in(*statement)) {
      if (const auto* found = find_step(*inner, name)) return found;
    }
  }
  return nullptr;
}

Replacement set_entry(const ast::Entries& entries, const SourceEdit& edit) {
  const auto whole = fmt::format("{}: {}", edit.name, edit.value);
  for (const auto& [name, value] : entries.list) {
    if (name && name->text == edit.name)
      return {value->span, name->span == value->span ? whole : edit.value};
  }
  const auto inside = entries.span.begin + 1;
  return {{entries.span.file, inside, inside}, entries.list.empty() ? whole : whole + ", "};
}

Replacement set_in_clause(const ast::Step& step, const SourceEdit& edit) {
  for (const auto& clause : step.clauses) {
    if (clause.keyword.text != edit.clause) continue;
    return clause.value != nullptr ? Replacement{clause.value->span, edit.value}
                                   : set_entry(clause.call.arguments, edit);
  }
  return {step.call.arguments.span.at_end(),
          edit.name.empty() ? fmt::format(" {} {}", edit.clause, edit.value)
                            : fmt::format(" {}({}: {})", edit.clause, edit.name, edit.value)};
}

std::optional<Replacement> find_place(const ast::File& file, std::string_view name,
                                      const SourceEdit& edit) {
  for (const auto& declaration : file.declarations) {
    if (declaration.name.text != name) continue;
    if (edit.site.empty() && declaration.is(Sort::Action) && declaration.via)
      return set_entry(declaration.properties, edit);
    if (!declaration.is(Sort::Flow)) continue;
    if (const auto* step = find_step(declaration.body, edit.site))
      return set_in_clause(*step, edit);
  }
  return std::nullopt;
}

}  // namespace

std::vector<BundledSource> edit_source(const Bundle& bundle, const SourceEdit& edit) {
  auto edited = bundle.sources;
  auto& source = edited.at(bundle.maps.at(std::to_underlying(edit.callable)).declared.source);
  Sources sources;
  Diagnostics diagnostics;
  const auto id = sources.add(SourceFile(source.path, source.text));
  const auto file = parse(sources, id, diagnostics);
  if (diagnostics.error_count() > 0) return {};

  // A bundle's name for it begins with those of the imports that led to its file.
  const auto place = find_place(file, split(bundle[edit.callable].name, ".").back(), edit);
  if (!place) return {};
  source.text = sources[id].text();
  source.text.replace(place->span.begin, place->span.end - place->span.begin, place->text);
  return edited;
}

}  // namespace flow
