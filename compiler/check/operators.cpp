#include "compiler/check/expressions.h"
#include "compiler/check/member_names.h"

namespace flow::check {
namespace {

struct Arithmetic {
  std::string_view op;
  Native on_numbers;
  std::optional<Native> on_ints;
};

constexpr std::array kArithmetic{Arithmetic{"+", Native::add, Native::add_int},
                                 Arithmetic{"-", Native::subtract, Native::subtract_int},
                                 Arithmetic{"*", Native::multiply, Native::multiply_int},
                                 Arithmetic{"/", Native::divide, std::nullopt},
                                 Arithmetic{"%", Native::remainder, Native::remainder_int}};

bool is(TermRef term, TypeKind kind) { return term->type->is(kind); }

bool is_collection_literal(const ast::Expr& expr) {
  return expr.is(ast::Expr::Kind::Record) || expr.is(ast::Expr::Kind::List);
}

bool share_a_choice(const Type& a, const Type& b) {
  return std::ranges::find_first_of(a.choices, b.choices) != a.choices.end();
}

}  // namespace

TermRef Expressions::bad_operands(std::string_view op, Span span,
                                  std::initializer_list<TermRef> operands) {
  Names types;
  for (const auto* operand : operands) {
    if (is(operand, TypeKind::Optional)) {
      context.report(diag::kMaybeNull, operand->span, describe(*operand->type));
      return terms.broken(span);
    }
    types.push_back(describe(*widen(operand->type)));
  }
  auto& error = context.report(diag::kBadOperands, span, op, quote_list(types, "and"));
  if (std::ranges::count(types, "json") > 0) {
    error.advise("check the `json` first: `let name: TYPE = ...`");
  } else if (op == "+" && std::ranges::count(types, "string") > 0) {
    error.advise(R"(build text with "${...}")");
  }
  return terms.broken(span);
}

TermRef Expressions::unary(const ast::Expr& expr) {
  if (expr.name.text == "!") return terms.invert(expect(*expr.operands[0], bool_type()), expr.span);
  const auto* operand = check(*expr.operands[0]);
  if (operand->is_broken()) return operand;
  if (!operand->type->is_numeric()) return bad_operands("-", expr.span, {operand});
  return arithmetic("-", terms.constant(0, int_type(), expr.span), operand, expr.span);
}

TermRef Expressions::binary(const ast::Expr& expr, const TypeRef& hint) {
  const auto& op = expr.name.text;
  if (op == "&&" || op == "||") return logical(expr);
  if (op == "??") return fallback(expr, hint);
  if (op == "==" || op == "!=") return compare_equal(expr);

  const auto list_hint = op == "+" && hint && hint->is(TypeKind::List) ? hint : nullptr;
  const auto* left = check(*expr.operands[0], list_hint);
  const auto* right = check(*expr.operands[1], list_hint);
  if (left->is_broken() || right->is_broken()) return terms.broken(expr.span);
  const bool orders = op.starts_with('<') || op.starts_with('>');
  const auto* result = op == "in" ? membership(left, right, expr.span)
                       : orders   ? ordering(op, left, right, expr.span)
                                  : arithmetic(op, left, right, expr.span);
  return result != nullptr ? result : bad_operands(op, expr.span, {left, right});
}

TermRef Expressions::logical(const ast::Expr& expr) {
  const bool both = expr.name.text == "&&";
  const auto* left = expect(*expr.operands[0], bool_type());
  const Scope::Level level(scope, facts_from(left, both));
  const auto* right = expect(*expr.operands[1], bool_type());
  const auto* settled = terms.constant(!both, bool_type(), expr.span);
  return terms.conditional(left, both ? right : settled, both ? settled : right, bool_type(),
                           expr.span);
}

TermRef Expressions::either(TermRef condition, TermRef then, TermRef otherwise, Span span) {
  const auto type = common({&otherwise, 1}, then->type);
  return terms.conditional(condition, terms.converted(then, type), terms.converted(otherwise, type),
                           type, span);
}

TermRef Expressions::fallback(const ast::Expr& expr, const TypeRef& hint) {
  const auto* left = check(*expr.operands[0]);
  const auto& present = without_null(left->type);
  const auto* right = check(*expr.operands[1], hint ? hint : present);
  return terms.with(left, [&](TermRef value) {
    const auto* has_value =
        terms.invert(terms.equal(value, terms.null(expr.span), expr.span), expr.span);
    return either(has_value, terms.retyped(value, present, left->span), right, expr.span);
  });
}

TermRef Expressions::conditional(const ast::Expr& expr, const TypeRef& hint) {
  const auto* condition = expect(*expr.operands[0], bool_type());
  const auto branch = [&](bool truth) {
    const Scope::Level level(scope, facts_from(condition, truth));
    return check(*expr.operands[truth ? 1 : 2], hint);
  };
  const auto* then = branch(true);
  const auto* otherwise = branch(false);
  if (hint && hint->is(TypeKind::Json))
    return terms.conditional(condition, then, otherwise, hint, expr.span);
  return either(condition, then, otherwise, expr.span);
}

TermRef Expressions::compare_equal(const ast::Expr& expr) {
  // A literal takes its shape from the other side, so that left-out fields are null.
  const bool literal_first = is_collection_literal(*expr.operands[0]);
  const auto* plain = check(*expr.operands[literal_first ? 1 : 0]);
  const auto& second = *expr.operands[literal_first ? 0 : 1];
  const bool inferred =
      plain->is_constant() || plain->is(Term::Kind::List) || plain->is(Term::Kind::Record);
  const auto shape = inferred ? nullptr : loosen(plain->type);
  if (shape) context.recorder.inherit(*shape, *plain->type);
  const auto* shaped = check(second, shape);
  const auto* same =
      literal_first ? equality(shaped, plain, expr.span) : equality(plain, shaped, expr.span);
  return expr.name.text == "==" ? same : terms.invert(same, expr.span);
}

TypeRef Expressions::comparable(const TypeRef& a, TermRef b) {
  context.recorder.pair(*a, *b->type);
  record_member_name(context, b, a);
  const auto& left = *without_null(a);
  const auto& right = *without_null(b->type);
  const bool disjoint = left.is(TypeKind::Enum) && right.is(TypeKind::Enum) &&
                        !(left.literal && right.literal) && !share_a_choice(left, right);
  if (auto type = common_type(a, b->type); type && !disjoint) return type;
  auto& error = context.report(diag::kNeverEqual, b->span, describe(disjoint ? *a : *widen(a)),
                               describe(disjoint ? *b->type : *widen(b->type)));
  if (const auto meant = nearest(b->value.text(), left.choices); meant && b->is_constant()) {
    error.advise(fmt::format("did you mean {}?", spell(*meant))).fix(b->span, spell(*meant));
  }
  return unknown_type();
}

TermRef Expressions::equality(TermRef left, TermRef right, Span span) {
  const auto type =
      left->is_constant() ? comparable(right->type, left) : comparable(left->type, right);
  return terms.equal(terms.converted(left, type), terms.converted(right, type), span);
}

TermRef Expressions::membership(TermRef item, TermRef whole, Span span) {
  if (is(whole, TypeKind::List)) {
    const auto type = comparable(whole->type->inner, item);
    item = terms.converted(item, type);
    whole = terms.converted(whole, list_of(type));
  } else if (!item->type->is_textual() ||
             !(whole->type->is_textual() || is(whole, TypeKind::Record))) {
    return nullptr;
  } else if (item->is_constant()) {
    // The key may be any constant, so this use of the field has a place but no text.
    const Span after_key{item->span.file, item->span.end, item->span.end};
    context.recorder.use_field({item->value.text(), after_key}, *whole->type);
  }
  return terms.native(Native::contains, {whole, item}, bool_type(), span);
}

TermRef Expressions::ordering(std::string_view op, TermRef left, TermRef right, Span span) {
  if (is(left, TypeKind::Duration) && is(right, TypeKind::Duration)) {
    left = terms.native(Native::to_millis, {left}, int_type(), span);
    right = terms.native(Native::to_millis, {right}, int_type(), span);
  }
  const bool numbers = left->type->is_numeric() && right->type->is_numeric();
  if (!numbers && !(left->type->is_textual() && right->type->is_textual())) return nullptr;
  // All four are `<`, with the sides swapped or the answer inverted.
  if (op == ">" || op == "<=") std::swap(left, right);
  const auto* less = terms.native(Native::less, {left, right}, bool_type(), span);
  return op.ends_with('=') ? terms.invert(less, span) : less;
}

TermRef Expressions::arithmetic(std::string_view op, TermRef left, TermRef right, Span span) {
  if (left->type->is_numeric() && right->type->is_numeric()) {
    const auto& row = *std::ranges::find(kArithmetic, op, &Arithmetic::op);
    if (row.on_ints && is(left, TypeKind::Int) && is(right, TypeKind::Int)) {
      return terms.native(*row.on_ints, {left, right}, int_type(), span);
    }
    return terms.native(row.on_numbers, {left, right}, number_type(), span);
  }
  if (op == "+" && left->type->is_textual() && right->type->is_textual()) {
    return terms.concatenation({left, right}, span);
  }
  if (op == "+" && is(left, TypeKind::List) && is(right, TypeKind::List)) {
    const auto type = common({&right, 1}, left->type);
    const auto* both = terms.list({terms.converted(left, type), terms.converted(right, type)},
                                  list_of(type), span);
    return terms.native(Native::flatten, {both}, type, span);
  }
  return on_durations(op, left, right, span);
}

TermRef Expressions::on_durations(std::string_view op, TermRef left, TermRef right, Span span) {
  if (op == "*" && left->type->is_numeric()) std::swap(left, right);
  const bool adds = (op == "+" || op == "-") && is(right, TypeKind::Duration);
  const bool scales = (op == "*" || op == "/") && right->type->is_numeric();
  if (!is(left, TypeKind::Duration) || !(adds || scales)) return nullptr;
  const auto millis = [&](TermRef term) {
    return terms.native(Native::to_millis, {term}, number_type(), span);
  };
  const auto* length = arithmetic(op, millis(left), adds ? millis(right) : right, span);
  return terms.native(Native::to_duration, {length}, duration_type(), span);
}

}  // namespace flow::check
