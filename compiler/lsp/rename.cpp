// A rename is tried on copies first, and refused if the checker then sees another program.
#include <llvm/ADT/STLExtras.h>

#include "compiler/lsp/features.h"
#include "compiler/lsp/usages.h"
#include "compiler/syntax/unfinished.h"

namespace flow::lsp {
namespace {

const Mention& renamable(const Analysis& analysis, const Value& position) {
  const auto* mention = analysis.mention_at(position);
  if (mention == nullptr || mention->entity->sort == Sort::Test)
    fail("refused", "there is nothing to rename here");
  const auto& entity = *mention->entity;
  if (!entity.declared) fail("refused", "`{}` is part of the language", entity.name);
  if (analysis.in_stdlib(*entity.declared))
    fail("refused", "`{}` is part of the stdlib", entity.name);
  return *mention;
}

void require_name(const std::string& name) {
  if (!is_identifier(name))
    fail("refused", "`{}` is not a name: use letters, digits and `_`", shorten(name));
  if (syntax::lexemes(SourceFile("", name)).front().kind == syntax::Lexeme::Kind::Keyword)
    fail("refused", "`{}` is a keyword", name);
}

void require_all_seen(const Analysis& analysis, FileId file, const std::string& name) {
  const auto& sources = analysis.checked.sources;
  for (auto [kind, span] : syntax::lexemes(sources[file])) {
    span.file = file;
    if (kind == syntax::Lexeme::Kind::String || sources.text(span) != name) continue;
    if (!std::ranges::binary_search(analysis.index().mentions, span, {}, &Mention::span))
      fail("refused", "an error hides what `{}` means at {}; mend it first", name,
           sources.location(span));
  }
}

/// The checker passes over parts of wrong code, and a use in there would be left behind.
void require_none_hidden(const Analysis& analysis, const Usages& usages, const std::string& name) {
  const auto& checked = analysis.checked;
  std::set<FileId> wrong;
  for (const auto& each : checked.diagnostics.sorted()) {
    if (each.is_error()) wrong.insert(checked.sources.as_written(each.span).file);
  }
  wrong = checked.with_importers(std::move(wrong));
  const auto in_sight = usages.in_sight(analysis);
  for (const auto& [path, file] : checked.roots) {
    if (wrong.contains(file) && in_sight.contains(file)) require_all_seen(analysis, file, name);
  }
}

std::string replacement(const Usages::Usage& usage, const Entity& entity, const std::string& name) {
  const auto& sources = usage.analysis->checked.sources;
  const auto old = sources.text(usage.span);
  if (usage.keeps_key) return fmt::format("{}: {}", old, name);
  if (usage.keeps_value) return fmt::format("{}: {}", name, old);
  // An import without `as` takes its name from what it imports.
  const bool implied = entity.sort == Sort::Module && usage.declares &&
                       (old.starts_with('"') ||
                        sources[usage.span.file].line_before(usage.span.begin).ends_with('.'));
  return implied ? fmt::format("{} as {}", old, name) : name;
}

/// How often each declared thing is named, in an order that no name affects.
std::vector<std::size_t> bindings(const Index& index) {
  std::map<const Entity*, std::size_t> uses;
  for (const auto& mention : index.mentions) ++uses[mention.entity];
  std::vector<std::size_t> counts;
  for (const auto& entity : index.entities) {
    if (entity.declared && uses.contains(&entity)) counts.push_back(uses[&entity]);
  }
  return counts;
}

void require_same_meaning(const Analysis& before, const Analysis& after, const std::string& name) {
  const auto kind_and_file = [](const Analysis& analysis, const Diagnostic& each) {
    return std::pair(each.code, analysis.key(analysis.checked.sources.as_written(each.span).file));
  };
  std::multiset<std::pair<std::string_view, FileKey>> earlier;
  for (const auto& each : before.checked.diagnostics.sorted())
    earlier.insert(kind_and_file(before, each));
  for (const auto& each : after.checked.diagnostics.sorted()) {
    if (const auto known = earlier.find(kind_and_file(after, each)); known != earlier.end()) {
      earlier.erase(known);
    } else if (each.is_error()) {
      const auto& sources = after.checked.sources;
      fail("refused", "that would be an error at {}: {}",
           sources.location(sources.as_written(each.span)), each.message);
    }
  }
  if (bindings(before.index()) != bindings(after.index()))
    fail("refused", "another `{}` is in scope, and one would hide the other", name);
}

}  // namespace

Value prepare_rename(const Request& request) {
  const auto analysis = request.analyse();
  const auto& mention = renamable(analysis, request.position());
  return Value::record(
      {{"range", analysis.range(mention.span)}, {"placeholder", mention.entity->name}});
}

Value rename(const Request& request) {
  const auto origin = request.analyse();
  const auto& entity = *renamable(origin, request.position()).entity;
  const auto& name = request.params["newName"].text();
  require_name(name);
  const Usages usages(request.workspace, origin, entity);
  Drafts drafts;
  std::map<std::string, List> edits;
  // From the end, so that each edit leaves the offsets of those still to come.
  for (const auto& [place, usage] : llvm::reverse(usages.all)) {
    const auto& analysis = *usage.analysis;
    const auto span = usage.span;
    if (analysis.in_stdlib(span))
      fail("refused", "`{}` must match a field of the stdlib", entity.name);
    // A use without text is the key of `"total" in order`: data, which a rename leaves alone.
    if (span.begin == span.end)
      fail("refused", "`in` tests for `{}` by its name at {}", entity.name,
           analysis.checked.sources.location(span));
    const auto text = replacement(usage, entity, name);
    drafts.try_emplace(place.file, analysis.checked.sources[span.file].text())
        .first->second.replace(span.begin, span.end - span.begin, text);
    edits[analysis.uri(span.file)].push_back(analysis.positions(span.file).edit(span, text));
  }
  const auto renamed = Analysis::together(request.workspace, usages.paths, drafts);
  for (const auto& [before, after] : llvm::zip(usages.analyses, renamed)) {
    require_none_hidden(before, usages, entity.name);
    require_same_meaning(before, after, name);
  }
  Fields changes;
  for (auto& [uri, list] : edits) changes.push_back({uri, std::move(list)});
  return Value::record({{"changes", Value::record(std::move(changes))}});
}

}  // namespace flow::lsp
