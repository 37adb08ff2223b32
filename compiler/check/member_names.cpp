#include "compiler/check/member_names.h"

namespace flow::check {

void record_member_name(Context& context, TermRef term, const TypeRef& meets) {
  if (!context.recorder.is_on() || !term->is_constant() || without_null(meets) == string_type() ||
      !without_null(meets)->is(TypeKind::String)) {
    return;
  }
  const auto& name = term->value.text();
  const auto span = term->span;
  if (context.out.sources.text(span) != '"' + name + '"') return;
  for (const auto& module : context.modules) {
    for (const auto& symbol : module.symbols) {
      if (symbol.callable == nullptr || symbol.callable->members.empty()) continue;
      const auto* dissenters = symbol.callable->result->find("dissenters");
      if (dissenters == nullptr || dissenters->type->inner != without_null(meets)) continue;
      for (const auto& member : symbol.callable->members) {
        if (context.out.sources.text(member.callee->span) == name)
          context.recorder.use({name, {span.file, span.begin + 1, span.end - 1}},
                               member.callee->span);
      }
    }
  }
}

}  // namespace flow::check
