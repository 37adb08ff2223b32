#pragma once

#include <llvm/ADT/StringMap.h>

#include "compiler/check/context.h"

namespace flow::check {

/// The `name: value` entries of a call, a record or a declaration, matched to the names that it
/// accepts. Unknown and repeated names are reported on construction.
class Arguments {
 public:
  enum class Form : std::uint8_t { Named, MayBePositional };

  /// `owner` is how messages refer to it: "`pay`", "an agent".
  Arguments(Context& context, const ast::Entries& entries, const Names& accepted, std::string owner,
            Form form = Form::Named);
  /// Accepts the members of a record, or a callable's parameters.
  Arguments(Context& context, const ast::Entries& entries, const Type& members, std::string owner,
            Form form = Form::Named);

  /// Null where it was not given.
  const ast::Expr* operator[](std::string_view name) const { return given_.lookup(name).value; }
  [[nodiscard]] Span name_span(std::string_view name) const { return given_.lookup(name).name; }

  /// Reports, in one message, those of these that were not given.
  bool require(const Names& names) const;
  bool require_members(const Type& record) const;

 private:
  struct Given {
    const ast::Expr* value = nullptr;
    Span name;
  };

  void match(const ast::Entries& entries, const Names& accepted, const Type* typed, Form form);
  void add_unnamed(const ast::Expr& value, std::size_t position, const Names& accepted, Form form);

  Context& context_;
  Span span_;
  std::string owner_;
  llvm::StringMap<Given> given_;
  Names misspelt_;  // Already reported as something else, so not again as missing.
};

}  // namespace flow::check
