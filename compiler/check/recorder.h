#pragma once

#include <map>
#include <memory>
#include <set>

#include "compiler/check/index.h"
#include "compiler/syntax/ast.h"

namespace flow::check {

/// Fills the index as the checker resolves names. Without an index, each call does nothing.
class Recorder {
 public:
  /// `cursor` is an offset in the first file.
  Recorder(Index* index, std::optional<std::uint32_t> cursor) : index_(index), cursor_(cursor) {}

  [[nodiscard]] bool is_on() const { return index_ != nullptr; }
  /// Orders the mentions, and drops repeats and those in text that the compiler wrote.
  void finish(const Sources& sources);

  /// Declaring a name again keeps its sort and updates its type.
  Entity* declare(const ast::Name& name, Sort sort, const TypeRef& type = nullptr);
  Entity* declare(const ast::Declaration& declaration);
  void declare_members(const Type& record, const std::vector<ast::Member>& written, Sort sort);
  /// For a record literal that has no declared type.
  void declare_keys(const Type& record, const ast::Entries& entries);
  void declare_outcome(Span callable, const ast::Name& name, const TypeRef& type);

  void use(const ast::Name& name, Span declared, const TypeRef& type = nullptr);
  void use_built_in(const ast::Name& name, Sort sort);
  void use_field(const ast::Name& name, const Type& record);
  /// The use, or at the cursor the offer, of one of these outcomes of a callable.
  void use_outcome(const ast::Name& name, Span callable, const std::vector<Outcome>& outcomes);
  /// The keys of a call, a record or a declaration. `typed` has them as members, if any type does.
  void use_keys(const ast::Entries& entries, const Names& accepted, const Type* typed,
                bool may_be_positional);
  void open_call(const ast::Entries& entries, OpenCall call);

  /// The fields of `derived` are those of `original`, at any depth.
  void inherit(const Type& derived, const Type& original) { relate(derived, original, true); }
  /// A value of one type is used as the other.
  void pair(const Type& from, const Type& to) { relate(from, to, false); }

  [[nodiscard]] bool at_cursor(Span span) const;
  /// These are for the name at the cursor.
  void offer(std::string_view name, Span declared, const TypeRef& type = nullptr);
  void offer_fields(const Type& record);
  /// These do nothing unless the cursor is at `place`.
  void offer_words(Span place, const Names& words, Sort sort);
  void offer_choices(Span place, const TypeRef& type);

 private:
  const Entity* built_in(std::string_view name, Sort sort, const TypeRef& type = nullptr);
  const Entity* entity_at(Span declared, std::string_view name, const TypeRef& type);
  const Entity* field(const Type& record, const Member& member);
  const Entity* key(const std::string& name, const Type* typed);
  void add_offer(Mention offer);
  void relate(const Type& one, const Type& other, bool inherits);

  Index* index_;
  std::optional<std::uint32_t> cursor_;
  bool only_keys_ = false;  // No value can stand at the cursor.
  std::map<Span, Entity*> declared_;
  std::map<std::pair<std::uint64_t, std::string>, const Entity*> fields_;  // By a type's serial.
  std::map<std::pair<Span, std::string>, const Entity*> outcomes_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> related_;
};

}  // namespace flow::check
