// From a name to its declaration, and to its other uses.
#include "compiler/lsp/features.h"
#include "compiler/lsp/usages.h"

namespace flow::lsp {

Value definition(const Request& request) {
  const auto analysis = request.analyse();
  const auto* mention = analysis.mention_at(request.position());
  if (mention == nullptr) return {};
  const auto& entity = *mention->entity;
  if (entity.imported) return analysis.location({*entity.imported});
  if (!entity.declared) return {};
  return analysis.location(analysis.checked.sources.as_written(*entity.declared));
}

Value references(const Request& request) {
  const auto analysis = request.analyse();
  const auto* mention = analysis.mention_at(request.position());
  if (mention == nullptr || !mention->entity->declared) return List();
  const bool with_declaration = request.params["context"]["includeDeclaration"].is_true();
  const Usages usages(request.workspace, analysis, *mention->entity);
  List locations;
  for (const auto& [place, usage] : usages.all) {
    if (with_declaration || !usage.declares)
      locations.push_back(usage.analysis->location(usage.span));
  }
  return locations;
}

Value highlights(const Request& request) {
  const auto analysis = request.analyse();
  const auto* mention = analysis.mention_at(request.position());
  List ranges;
  for (const auto& each : analysis.own_mentions()) {
    if (mention != nullptr && each.entity == mention->entity)
      ranges.push_back(Value::record({{"range", analysis.range(each.span)}}));
  }
  return ranges;
}

}  // namespace flow::lsp
