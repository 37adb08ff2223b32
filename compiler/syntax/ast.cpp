#include "compiler/syntax/ast.h"

namespace flow::ast {

std::string Path::text() const {
  std::string joined;
  for (const auto& part : parts) joined += (joined.empty() ? "" : ".") + part.text;
  return joined;
}

std::optional<Path> Expr::as_path() const {
  if (is(Kind::Name)) return Path{{name}};
  if (!is(Kind::Member) && !is(Kind::MaybeMember)) return std::nullopt;
  auto path = operands.front()->as_path();
  if (path) path->parts.push_back(name);
  return path;
}

}  // namespace flow::ast
