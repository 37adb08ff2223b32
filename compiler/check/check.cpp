#include "compiler/check/check.h"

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

void name_by_imports(Context& context) {
  const auto prefixes = context.roots.front()->prefixes();
  for (auto& module : context.modules) {
    if (const auto found = prefixes.find(module.file->id); found != prefixes.end())
      module.prefix = found->second;
  }
}

void name_by_files(Context& context) {
  std::map<std::string, std::size_t> taken;
  for (auto& module : context.modules) {
    if (module.from_stdlib) continue;
    const auto stem = std::filesystem::path(module.path).stem().string();
    const auto earlier = taken[stem]++;
    module.prefix = earlier == 0 ? stem + "." : fmt::format("{}#{}.", stem, earlier + 1);
  }
}

void for_each_in_roots(Context& context, Sort sort, void (*visit)(Context&, Symbol&)) {
  for (auto* root : context.roots) {
    for (auto& symbol : root->symbols) {
      if (symbol.declaration->is(sort)) visit(context, symbol);
    }
  }
}

void check_declarations(Context& context) {
  for_each(context, {Sort::Type, Sort::Constant, Sort::Prompt, Sort::Skill},
           [](Context&, const Symbol&) {});
  for_each_in_roots(context, Sort::Function, [](Context& in, Symbol& symbol) {
    in.resolve(symbol, symbol.declaration->span);
  });
  // Each stage reads what those before it have filled in.
  for_each(context, {Sort::Action}, check_action);
  const auto modules_so_far = context.modules.size();
  for_each(context, {Sort::Agent}, check_agent);
  for_each(context, {Sort::Flow, Sort::Boardroom}, check_flow);
  for_each(context, {Sort::Contract}, check_contract);
  for_each(context, {Sort::Trigger}, check_trigger);
  for_each_in_roots(context, Sort::Test,
                    [](Context& in, Symbol& symbol) { check_test(in, symbol); });
  // `human` and `signal` need no import, so they are loaded only when a step names them.
  for_each(context, {Sort::Action}, check_action, modules_so_far);
}

void prove_all(Context& context) {
  auto all = context.out.tests;
  for (const auto& module : context.modules) {
    for (const auto& symbol : module.symbols) {
      if (symbol.callable == nullptr || symbol.declaration->sort < Sort::Action) continue;
      all.push_back(symbol.callable);
      if (module.is_root) context.out.callables.push_back(symbol.callable);
    }
  }
  prove_bounded(context, all);
  for (const auto* callable : all) {
    prove_gated(context, *callable);
    prove_trusted(context, *callable);
    prove_independent(context, *callable);
  }
}

/// What has been read is not read again, so a limit on depth counts only what was still unread.
bool is_near_depth_limit(const Context& context) {
  std::size_t imports = 0;
  std::size_t definitions = 0;
  for (const auto& module : context.modules) {
    imports = std::max(imports, module.height);
    for (const auto& symbol : module.symbols) definitions = std::max(definitions, symbol.height);
  }
  return std::max(imports, definitions) > limits::kDefinitionDepth ||
         (definitions + 1) * context.deepest_expression >= 2 * limits::kSyntaxDepth;
}

using Spellings = std::map<const Module*, std::filesystem::path>;

bool has_two_spellings(const Module& module, const std::filesystem::path& path, Spellings& seen) {
  const auto [known, is_new] = seen.emplace(&module, path);
  if (!is_new) return known->second != path;
  return std::ranges::any_of(module.symbols, [&](const Symbol& symbol) {
    if (symbol.imported == nullptr || symbol.imported->from_stdlib) return false;
    const auto next = path.parent_path() / symbol.declaration->value->literal.text();
    return has_two_spellings(*symbol.imported, next.lexically_normal(), seen);
  });
}

/// A program knows a file by its path from the first file, so one that it also reaches by leaving
/// that folder and coming back is two modules. Together, files go by their real paths.
bool has_two_spellings(const Context& context) {
  std::map<std::filesystem::path, Spellings> by_folder;
  return std::ranges::any_of(context.roots, [&](const Module* root) {
    const std::filesystem::path path(root->path);
    return has_two_spellings(*root, path.filename(), by_folder[path.parent_path()]);
  });
}

void check_all(Context& context) {
  if (attempt([&] { check_declarations(context); })) {
    prove_all(context);
  } else {
    for (const auto* root : context.roots) {
      context.report(diag::kTooLarge, {root->file->id},
                     "this program, with its prompts written out,",
                     fmt::format("{} parts", limits::kTerms));
    }
  }
  context.recorder.finish(context.out.sources);
}

/// With no link among its folders, so that `..` in an import leads where it does on the disk.
std::string in_real_folder(const std::filesystem::path& path) {
  std::error_code problem;
  const auto folder = std::filesystem::canonical(path.parent_path(), problem);
  return problem ? path.lexically_normal() : folder / path.filename();
}

void check_batch(Checked& checked, std::span<const std::string> paths, const FileReader& read,
                 const Inquiry& inquiry) {
  if (inquiry.index) checked.index = std::make_shared<Index>();
  Context context(checked, read, "", inquiry);
  for (const auto& path : paths) {
    if (const auto text = read(path))
      checked.roots[path] = context.add_root(in_real_folder(path), *text).file->id;
  }
  name_by_files(context);
  check_all(context);
  checked.may_differ_alone = is_near_depth_limit(context) || has_two_spellings(context);
}

}  // namespace
}  // namespace check

std::set<FileId> Checked::with_importers(std::set<FileId> imported) const {
  std::multimap<std::string_view, const Source*> importers;
  std::vector<const Source*> pending;
  for (const auto& file : files) {
    for (const auto& path : file.imports) importers.emplace(path, &file);
    if (imported.contains(file.id)) pending.push_back(&file);
  }
  while (!pending.empty()) {
    const auto [first, last] = importers.equal_range(pending.back()->path);
    pending.pop_back();
    for (const auto& [path, importer] : std::ranges::subrange(first, last)) {
      if (imported.insert(importer->id).second) pending.push_back(importer);
    }
  }
  return imported;
}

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
  checked.roots[path] = context.add_root(name, *text).file->id;
  check::name_by_imports(context);
  check::check_all(context);
  return checked;
}

std::vector<Checked> check_together(const Names& paths, const FileReader& read,
                                    const Inquiry& inquiry) {
  // Leaves room, under the limits of one program, for what these import.
  constexpr std::size_t kBatch = limits::kSourceFiles / 4;
  std::vector<Checked> batches((paths.size() + kBatch - 1) / kBatch);
  std::span rest(paths);
  for (auto& batch : batches) {
    const auto count = std::min(kBatch, rest.size());
    check::check_batch(batch, rest.first(count), read, inquiry);
    rest = rest.subspan(count);
  }
  return batches;
}

}  // namespace flow
