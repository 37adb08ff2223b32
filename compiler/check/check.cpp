#include "compiler/check/check.h"

#include <llvm/ADT/SetVector.h>

#include "compiler/check/declarations.h"
#include "compiler/check/proofs.h"
#include "vm/base/file.h"
#include "vm/base/limits.h"

namespace flow {
namespace check {
namespace {

/// Visits the symbols of these sorts. Checking can load more of the stdlib, hence the indexes.
void for_each(Context& context, std::initializer_list<Sort> sorts,
              void (*visit)(Context&, const Symbol&), std::size_t first_module = 0) {
  for (auto i = first_module; i < context.modules.size(); ++i) {
    for (auto& symbol : context.modules[i].symbols) {
      const auto& declaration = *symbol.declaration;
      if (std::ranges::count(sorts, declaration.sort) == 0) continue;
      if (context.resolve(symbol, declaration.name.span)) visit(context, symbol);
    }
  }
}

/// Names each file by the shortest chain of imports to it, and among those by the first in the
/// alphabet, so that the order of imports changes no fingerprint.
void name_modules(Module& root) {
  llvm::SetVector<Module*> named;
  named.insert(&root);
  for (std::size_t i = 0; i < named.size(); ++i) {
    const auto& from = *named[i];
    for (const auto& alias : from.names(Space::Module)) {
      auto* imported = from.find(Space::Module, alias)->imported;
      if (imported != nullptr && !imported->from_stdlib && named.insert(imported))
        imported->prefix = from.prefix + alias + ".";
    }
  }
}

void check_declarations(Context& context) {
  for_each(context, {Sort::Type, Sort::Constant, Sort::Prompt, Sort::Skill},
           [](Context&, const Symbol&) {});
  for (auto& symbol : context.modules.front().symbols) {
    if (symbol.declaration->is(Sort::Function)) context.resolve(symbol, symbol.declaration->span);
  }
  // Each stage reads what those before it have filled in.
  for_each(context, {Sort::Action}, check_action);
  const auto modules_so_far = context.modules.size();
  for_each(context, {Sort::Agent}, check_agent);
  for_each(context, {Sort::Flow, Sort::Boardroom}, check_flow);
  for_each(context, {Sort::Contract}, check_contract);
  for_each(context, {Sort::Trigger}, check_trigger);
  for (const auto& symbol : context.modules.front().symbols) {
    if (symbol.declaration->is(Sort::Test)) check_test(context, symbol);
  }
  // `human` and `signal` need no import, so they are loaded only when a step names them.
  for_each(context, {Sort::Action}, check_action, modules_so_far);
}

void prove_all(Context& context) {
  auto all = context.out.tests;
  for (const auto& module : context.modules) {
    for (const auto& symbol : module.symbols) {
      if (symbol.callable == nullptr || symbol.declaration->sort < Sort::Action) continue;
      all.push_back(symbol.callable);
      if (module.prefix.empty()) context.out.callables.push_back(symbol.callable);
    }
  }
  prove_bounded(context, all);
  for (const auto* callable : all) {
    prove_gated(context, *callable);
    prove_trusted(context, *callable);
    prove_independent(context, *callable);
  }
}

}  // namespace
}  // namespace check

Result<std::string> read_source_file(const std::string& path) {
  return read_file(path, limits::kSourceBytes);
}

Result<Checked> check_file(const std::string& path, const FileReader& read,
                           const Inquiry& inquiry) {
  const auto text = read(path);
  if (!text) return std::unexpected(text.error());
  Checked checked;
  const std::filesystem::path location(path);
  if (inquiry.index) checked.index = std::make_shared<Index>();
  check::Context context(checked, read, location.parent_path(), inquiry);
  const auto name =
      std::string(inquiry.in_stdlib ? kStdlibFolder : "") + location.filename().string();
  check::name_modules(context.add_module(name, *text, ""));
  if (attempt([&] { check::check_declarations(context); })) {
    check::prove_all(context);
  } else {
    context.report(diag::kTooLarge, {}, "this program, with its prompts written out,",
                   fmt::format("{} parts", limits::kTerms));
  }
  context.recorder.finish(checked.sources);
  return checked;
}

}  // namespace flow
