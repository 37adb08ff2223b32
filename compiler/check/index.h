// What the checker learnt about each name, for an editor. It is recorded only when asked for.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/check/ir.h"
#include "compiler/source/sort.h"

namespace flow {

/// Something that a name can refer to.
struct Entity {
  std::string name;
  Sort sort{};
  std::optional<Span> declared{};  // Its name there; none for what the language provides.
  std::optional<Span> whole{};     // Of a declaration at the top of a file.
  TypeRef type{};
  std::string doc{};
  const ir::Callable* callable = nullptr;
  std::optional<FileId> imported{};
};

/// A name in the source, or one that could stand at the cursor.
struct Mention {
  Span span;
  const Entity* entity = nullptr;
  TypeRef narrowed{};
  bool is_key = false;  // Before a colon. The shorthand `{ id }` is a key and a value at once.

  [[nodiscard]] const TypeRef& type() const { return narrowed ? narrowed : entity->type; }
};

/// The innermost arguments around the cursor.
struct OpenCall {
  Span span;
  std::string callee;
  std::string doc;
  std::vector<Member> parameters;  // Without types where the language defines them.
  TypeRef result;
  std::size_t active = 0;
};

struct Index {
  std::deque<Entity> entities;
  std::vector<Mention> mentions;  // In the order of the source, declarations included.
  /// Records are structural: two fields that a value passes between must keep one name.
  std::vector<std::pair<Span, Span>> twins;

  std::vector<Mention> offers;
  std::optional<OpenCall> call;
};

}  // namespace flow
