// Loads files and the stdlib, and enters their declarations.
#include "stdlib/modules.h"

#include "compiler/check/context.h"
#include "compiler/syntax/parse.h"
#include "vm/base/limits.h"

namespace flow::check {
namespace {

Space space_of(const ast::Declaration& declaration) {
  switch (declaration.sort) {
    case Sort::Module: return Space::Module;
    case Sort::Type: return Space::Type;
    case Sort::Constant:
    case Sort::Prompt:
    case Sort::Function: return Space::Value;
    case Sort::Skill: return Space::Skill;
    case Sort::Contract: return Space::Contract;
    case Sort::Trigger: return Space::Trigger;
    case Sort::Test: return Space::Test;
    default: return Space::Callable;
  }
}

Terms& own_terms(Checked& output) {
  const auto terms = std::make_shared<Terms>();
  output.nodes = terms;
  return *terms;
}

}  // namespace

Symbol* Module::find(Space space, std::string_view name) const {
  return spaces[std::to_underlying(space)].lookup(name);
}

Names Module::names(Space space) const {
  Names all;
  for (const auto& entry : spaces[std::to_underlying(space)]) all.push_back(entry.getKey().str());
  std::ranges::sort(all);
  return all;
}

/// By the shortest chain of imports, and among those by the first in the alphabet, so that the
/// order of imports changes no fingerprint.
std::map<FileId, std::string> Module::prefixes() const {
  std::map<FileId, std::string> found{{file->id, ""}};
  for (std::deque<const Module*> pending{this}; !pending.empty(); pending.pop_front()) {
    const auto& from = *pending.front();
    for (const auto& alias : from.names(Space::Module)) {
      const auto* imported = from.find(Space::Module, alias)->imported;
      if (imported == nullptr || imported->from_stdlib || found.contains(imported->file->id))
        continue;
      found.emplace(imported->file->id, found.at(from.file->id) + alias + ".");
      pending.push_back(imported);
    }
  }
  return found;
}

Context::Context(Checked& output, const FileReader& read, std::filesystem::path folder,
                 const Inquiry& inquiry)
    : out(output),
      terms(own_terms(output)),
      recorder(output.index.get(), inquiry.cursor),
      read_(read),
      trees_(inquiry.trees),
      folder_(std::move(folder)) {}

void Context::report_duplicate(const ast::Name& name, Span first, std::string_view verb) {
  report(diag::kDuplicate, name.span, name.text, verb).label(first, "first here");
}

Module& Context::add_root(const std::string& path, std::string_view text) {
  auto* known = by_path_.lookup(path);
  auto& root = known != nullptr ? *known : add_module(path, text, "");
  if (!std::exchange(root.is_root, true)) roots.push_back(&root);
  return root;
}

Module& Context::add_module(const std::string& path, std::string_view text, std::string prefix) {
  auto& module = modules.emplace_back();
  module.path = path;
  module.prefix = std::move(prefix);
  module.from_stdlib = path.starts_with(kStdlibFolder);
  by_path_[path] = &module;

  const auto shown = module.from_stdlib ? path : (folder_ / path).lexically_normal().string();
  const auto id = out.sources.add(SourceFile(shown, text));
  module.listed_at = out.files.size();
  out.files.push_back({id, path, module.from_stdlib});
  const auto unclosed = recorder.is_on() ? Unclosed::Keep : Unclosed::Drop;
  module.file =
      trees_ != nullptr
          ? trees_->parse(out.sources, id, out.diagnostics, unclosed)
          : std::make_shared<const ast::File>(parse(out.sources, id, out.diagnostics, unclosed));

  import_chain_.push_back(path);
  for (const auto& declaration : module.file->declarations) declare(module, declaration);
  import_chain_.pop_back();
  module.loading = false;
  return module;
}

void Context::declare(Module& module, const ast::Declaration& declaration) {
  auto& symbol = module.symbols.emplace_back(Symbol{&declaration, &module});
  const auto& name = declaration.name;
  symbol.entity = recorder.declare(declaration);
  if (declaration.is(Sort::Broken)) {
    // Whatever it was meant to be, its uses are not to be reported.
    symbol.state = Symbol::State::Broken;
    for (auto& space : module.spaces) space.try_emplace(name.text, &symbol);
    return;
  }
  if (declaration.is(Sort::Function) && module.from_stdlib && !declaration.parameters.empty() &&
      declaration.parameters.front().name.text == "self") {
    methods_[name.text].push_back(&symbol);
    if (symbol.entity != nullptr) symbol.entity->sort = Sort::Method;
    return;
  }
  auto& slot = module.spaces[std::to_underlying(space_of(declaration))][name.text];
  if (slot != nullptr && slot->state != Symbol::State::Broken) {
    report_duplicate(name, slot->declaration->name.span, "declared");
  } else {
    slot = &symbol;
  }
  if (declaration.is(Sort::Module)) {
    symbol.imported = declaration.value != nullptr ? import_file(module, declaration)
                                                   : import_stdlib(declaration);
    if (symbol.imported == nullptr) return;
    module.height = std::max(module.height, symbol.imported->height + 1);
    if (symbol.entity != nullptr) symbol.entity->imported = symbol.imported->file->id;
  }
}

Module* Context::import_file(Module& from, const ast::Declaration& declaration) {
  const auto span = declaration.value->span;
  const std::filesystem::path written(declaration.value->literal.text());
  const auto path = (std::filesystem::path(from.path).parent_path() / written).lexically_normal();
  if (written.is_absolute() || path.string().starts_with(kStdlibFolder) ||
      written.extension() != ".flow") {
    report(diag::kUnreadable, span, "an import names a .flow file, relative to this one");
    return nullptr;
  }
  if (!is_identifier(declaration.name.text)) {
    report(diag::kBadDeclaration, span, "this file's name cannot be used in code")
        .advise("give it one with `as`")
        .fix(span.at_end(), " as name");
  }
  out.files[from.listed_at].imports.push_back(path);
  if (auto* known = by_path_.lookup(path.string())) {
    if (!known->loading) return known;
    Names cycle(std::ranges::find(import_chain_, known->path), import_chain_.end());
    cycle.push_back(known->path);
    report(diag::kImportCycle, span, join(cycle, " → "));
    return nullptr;
  }
  if (modules.size() >= limits::kSourceFiles || import_chain_.size() >= limits::kDefinitionDepth) {
    report(diag::kTooLarge, span, "this import",
           fmt::format("{} files, {} deep", limits::kSourceFiles, limits::kDefinitionDepth));
    return nullptr;
  }
  const auto text = read_((folder_ / path).string());
  if (text) return &add_module(path, *text, from.prefix + declaration.name.text + ".");
  report(diag::kUnreadable, span, text.error().message);
  return nullptr;
}

Module* Context::import_stdlib(const ast::Declaration& declaration) {
  const auto& parts = declaration.target.parts;
  auto* module =
      parts.size() == 2 && parts[0].text == "std" ? stdlib_module(parts[1].text) : nullptr;
  if (module != nullptr) return module;
  Names known;
  for (const auto& each : stdlib_modules()) {
    if (each.name != "core") known.push_back(fmt::format("std.{}", each.name));
  }
  for (const auto& each : known) {
    recorder.offer_words(parts.back().span,
                         {parts.size() == 1 ? each : each.substr(each.find('.') + 1)},
                         Sort::Module);
  }
  report(diag::kUnknownName, declaration.target.span(), "module", declaration.target.text())
      .suggest(declaration.target.text(), known, true);
  return nullptr;
}

Module* Context::stdlib_module(std::string_view name) {
  const auto path = fmt::format("{}{}.flow", kStdlibFolder, name);
  if (auto* known = by_path_.lookup(path)) return known;
  const auto all = stdlib_modules();
  const auto found = std::ranges::find(all, name, &StdlibModule::name);
  return found != all.end() ? &add_module(path, found->text, fmt::format("std.{}.", name))
                            : nullptr;
}

const std::vector<Symbol*>& Context::methods(std::string_view name) {
  if (methods_.empty()) stdlib_module("core");
  return methods_[name];
}

const ast::File& Context::parse_expansion(const std::string& text,
                                          const ast::Declaration& original) {
  SourceFile file(fmt::format("<expansion of {}>", original.name.text), text);
  file.expanded_from = original.name.span;
  out.expansions.push_back({original.span, text});
  const auto id = out.sources.add(std::move(file));
  return expansions_.emplace_back(parse(out.sources, id, out.diagnostics));
}

}  // namespace flow::check
