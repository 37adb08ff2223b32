// What all parts of the checker share: modules, their names, and what each name has resolved to.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <array>
#include <deque>
#include <filesystem>

#include "compiler/check/check.h"
#include "compiler/check/recorder.h"
#include "compiler/check/terms.h"
#include "compiler/check/typing.h"
#include "compiler/syntax/ast.h"

namespace flow::check {

/// Each sort of declaration has its own names, so a prompt and its agent may share one.
enum class Space : std::uint8_t { Module, Type, Value, Callable, Skill, Contract, Trigger, Test };
inline constexpr std::size_t kSpaces = 8;

struct Module;

struct Skill {
  std::string instructions;
  std::vector<ir::Use> grants;
};

/// A declaration, which is resolved when it is first needed, so that their order does not matter.
struct Symbol {
  enum class State : std::uint8_t { Fresh, Resolving, Resolved, Broken };

  const ast::Declaration* declaration = nullptr;
  Module* module = nullptr;
  State state = State::Fresh;
  std::size_t height = 1;  // Of the longest chain of definitions that it builds on.

  Module* imported = nullptr;
  TypeRef type{};
  TermRef constant = nullptr;
  ir::Callable* callable = nullptr;  // For a prompt or a function, only the signature.
  const ast::Block* body = nullptr;  // A flow's, or that of a boardroom's expansion.
  Skill skill{};
  Entity* entity = nullptr;  // Where there is an index.
};

struct Module {
  std::shared_ptr<const ast::File> file;
  std::string path;    // Relative to the first file's folder, or "std.human".
  std::string prefix;  // Of its callables' names: "crm."
  bool from_stdlib = false;
  bool is_root = false;
  bool loading = true;
  std::size_t height = 1;     // Of the longest chain of imports from here.
  std::size_t listed_at = 0;  // In `Checked::files`.
  std::deque<Symbol> symbols;
  std::array<llvm::StringMap<Symbol*>, kSpaces> spaces;

  [[nodiscard]] Symbol* find(Space space, std::string_view name) const;
  [[nodiscard]] Names names(Space space) const;
  /// Of the callables in each file that this one can see, when it is the first file of a program.
  [[nodiscard]] std::map<FileId, std::string> prefixes() const;
};

/// What else a missing name may have meant. It is called only to suggest one.
using OtherNames = std::function<Names()>;

class Context {
 public:
  Context(Checked& output, const FileReader& read, std::filesystem::path folder,
          const Inquiry& inquiry);

  template <class... Args>
  Diagnostic& report(const Diag& kind, Span span, const Args&... args) {
    return out.diagnostics.report(kind, span, args...);
  }
  void report_duplicate(const ast::Name& name, Span first, std::string_view verb);

  // modules.cpp
  /// A file that was asked for. It may be loaded already, as an import of another.
  Module& add_root(const std::string& path, std::string_view text);
  Module* stdlib_module(std::string_view name);
  /// Every method of that name, whatever it is called on.
  const std::vector<Symbol*>& methods(std::string_view name);
  const ast::File& parse_expansion(const std::string& text, const ast::Declaration& original);

  // symbols.cpp
  /// The resolved symbol. Null where it is missing or broken, which is then reported already.
  Symbol* lookup(Module& from, const ast::Path& path, Space space, const OtherNames& others = {});
  [[nodiscard]] static bool may_be_module(const Module& from, std::string_view name);
  bool resolve(Symbol& symbol, Span use);
  const ir::Callable* callable(Module& from, const ast::Path& path);
  /// For a property such as `confirm: find_vendor`.
  std::optional<ir::Use> named_callable(Module& from, const ast::Expr& expr);
  Symbol* named(Module& from, const ast::Expr& expr, Space space);
  /// The items of a property such as `members: [a, b]`.
  std::span<const ast::Expr* const> listed(const ast::Expr* expr);

  Checked& out;
  Terms& terms;
  Recorder recorder;
  std::deque<Module> modules;
  std::vector<Module*> roots;
  std::vector<ir::Use> judges;
  std::size_t expression_depth = 0;
  std::size_t deepest_expression = 0;

 private:
  Module& add_module(const std::string& path, std::string_view text, std::string prefix);
  void declare(Module& module, const ast::Declaration& declaration);
  Module* import_file(Module& from, const ast::Declaration& declaration);
  Module* import_stdlib(const ast::Declaration& declaration);
  Module* qualifier(Module& from, const ast::Name& name);
  void report_missing(const Module& in, const ast::Name& name, Space space,
                      const OtherNames& others);
  void resolve_fresh(Symbol& symbol, Span use);
  void resolve_declaration(Symbol& symbol);
  void offer_symbols(const Module& in, Space space, Span place, bool qualified);

  const FileReader& read_;
  ParseCache* trees_;
  std::filesystem::path folder_;
  llvm::StringMap<Module*> by_path_;
  Names import_chain_;
  llvm::StringMap<std::vector<Symbol*>> methods_;
  std::deque<ast::File> expansions_;
  std::vector<Symbol*> resolving_;
  std::map<FileId, std::size_t> unknown_names_;
};

/// "a flow", "an agent"
std::string_view sort_of(const ast::Declaration& declaration);

}  // namespace flow::check
