// The ordinary flow that a boardroom stands for, which is what runs and what `flowc expand` prints.
#pragma once

#include "compiler/check/ir.h"
#include "compiler/syntax/ast.h"

namespace flow::check {

/// A boardroom's properties, once they are checked.
struct BoardroomPlan {
  Names names;   // Of the members, as the minutes give them.
  TypeRef vote;  // What the members' results have in common.
  const ast::Expr* affirm = nullptr;
  std::int64_t quorum = 0;
  std::optional<Millis> timeout;
  bool fail_fast = false;
  std::optional<ir::Use> editor;
  TypeRef editor_offer;  // All that the editor may take.
};

std::string write_expansion(const Sources& sources, const ast::Declaration& declaration,
                            const ir::Callable& boardroom, const BoardroomPlan& plan);

}  // namespace flow::check
