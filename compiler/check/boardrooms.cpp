// A boardroom is sugar. It is checked as written, so that errors point at the user's text, and is
// then written out as an ordinary flow, which is what runs and what `flowc expand` prints.
#include <set>

#include "compiler/check/declarations.h"
#include "compiler/check/expressions.h"
#include "vm/base/limits.h"

namespace flow::check {
namespace {

std::string last_part(std::string_view path) {
  return std::string(path.substr(path.rfind('.') + 1));
}

class Boardroom {
 public:
  Boardroom(Context& context, Symbol& symbol)
      : context_(context),
        symbol_(symbol),
        self_(*symbol.callable),
        expressions_(context, *symbol.module, self_),
        given_(context, symbol.declaration->properties,
               {"members", "affirm", "quorum", "editor", "timeout", "fail_fast"}, "a boardroom") {}

  void expand() {
    const auto errors = context_.out.diagnostics.error_count();
    self_.broken = !given_.require({"members", "affirm", "quorum"}) || !read_members();
    if (self_.broken) return;
    read_affirm();
    read_rules();
    read_editor();
    self_.outcomes = {{"no_quorum", self_.result}};
    symbol_.body = nullptr;
    if (context_.out.diagnostics.error_count() > errors || mentions_unknown(*self_.result)) return;
    const auto& file = context_.parse_expansion(write_flow(), *symbol_.declaration);
    if (!file.declarations.empty()) symbol_.body = &file.declarations.back().body;
  }

 private:
  Diagnostic& bad(Span span, std::string_view why) {
    return context_.report(diag::kBadBoardroom, span, why);
  }
  [[nodiscard]] std::string_view source(Span span) const { return context_.out.sources.text(span); }

  bool read_members() {
    const auto written = context_.listed(given_["members"]);
    if (written.size() < 2 || written.size() > limits::kBoardroomMembers) {
      bad(given_["members"]->span,
          fmt::format("a boardroom has 2 to {} members", limits::kBoardroomMembers));
      return false;
    }
    std::vector<TermRef> votes;
    for (const auto* named : written) {
      const auto member = context_.named_callable(*symbol_.module, *named);
      if (!member || !seat(*member)) continue;
      check_parameters(*member, *self_.parameters, "a member takes the boardroom's parameters");
      votes.push_back(context_.terms.constant({}, member->callee->result, named->span));
    }
    vote_ = expressions_.common(votes, basic_type(TypeKind::Never));
    self_.result = minutes_type(nullptr);
    return votes.size() == written.size();
  }

  bool seat(const ir::Use& member) {
    const auto name = last_part(member.callee->name);
    if (const auto taken = std::ranges::find(names_, name); taken != names_.end()) {
      bad(member.span,
          fmt::format("`{}` is a member twice, which would count one opinion as two", name))
          .label(self_.members[static_cast<std::size_t>(taken - names_.begin())].span,
                 "first here");
      return false;
    }
    names_.push_back(name);
    self_.members.push_back(member);
    return true;
  }

  void check_parameters(const ir::Use& use, const Type& offered, std::string_view rule) {
    const auto& wanted = *use.callee->parameters;
    const bool is_member = &offered == self_.parameters.get();
    Names wrong;
    for (const auto& parameter : wanted.members) {
      const auto* found = offered.find(parameter.name);
      if (found != nullptr ? !assignable(*found->type, *parameter.type) : parameter.required()) {
        wrong.push_back(parameter.name);
      }
    }
    for (const auto& parameter : offered.members) {
      if (is_member && wanted.find(parameter.name) == nullptr) wrong.push_back(parameter.name);
    }
    if (wrong.empty()) return;
    bad(use.span,
        fmt::format("{}, but `{}` differs in {}", rule, use.callee->name, quote_list(wrong, "and")))
        .label(use.callee->span, "declared here");
  }

  void read_affirm() {
    const auto& affirm = *given_["affirm"];
    if (!affirm.is(ast::Expr::Kind::Lambda)) {
      bad(affirm.span, R"(`affirm` says which votes count: `vote => vote.verdict == "yes"`)");
      return;
    }
    const Scope::Level level(expressions_.scope);
    const auto* vote = context_.terms.make(ir::Variable{affirm.name.text, affirm.name.span, vote_});
    expressions_.scope.declare(vote->name, context_.terms.variable(vote, vote->span));
    expressions_.expect(*affirm.operands.front(), bool_type());
  }

  void read_rules() {
    const auto& quorum = *given_["quorum"];
    const auto seats = std::ssize(names_);
    const bool all = quorum.is(ast::Expr::Kind::Name) && quorum.name.text == "all";
    quorum_ = all ? seats : expressions_.count(&quorum, 1, seats, "the quorum").value_or(seats);
    timeout_ = expressions_.duration(given_["timeout"], "`timeout`");
    const auto* fail_fast = expressions_.constant(given_["fail_fast"], bool_type(), "`fail_fast`");
    fail_fast_ = fail_fast != nullptr && fail_fast->value.is_true();
    self_.settings = Value::record({{"members", names_}, {"quorum", quorum_}});
  }

  void read_editor() {
    if (given_["editor"] == nullptr) return;
    editor_ = context_.named_callable(*symbol_.module, *given_["editor"]);
    auto offered = self_.parameters->members;
    for (const auto& field : self_.result->members) {
      if (self_.parameters->find(field.name) == nullptr) offered.push_back(field);
    }
    if (self_.parameters->find("minutes") == nullptr) offered.push_back({"minutes", self_.result});
    editor_offer_ = record_of(std::move(offered));
    if (editor_) {
      check_parameters(*editor_, *editor_offer_,
                       "an editor takes any of the boardroom's parameters, `minutes` and the "
                       "fields of the minutes");
      self_.members.push_back(*editor_);
    }
    self_.result = minutes_type(editor_ ? editor_->callee->result : unknown_type());
  }

  [[nodiscard]] TypeRef minutes_type(const TypeRef& summary) const {
    const auto seat = record_of({{"name", string_type()},
                                 {"vote", optional_of(vote_)},
                                 {"affirms", bool_type()},
                                 {"error", optional_of(error_type())}});
    std::vector<Member> fields{{"members", list_of(seat)},
                               {"completed", int_type()},
                               {"failed", int_type()},
                               {"affirmative", int_type()},
                               {"dissenters", list_of(string_type())}};
    if (summary) fields.push_back({"summary", optional_of(summary)});
    return make_type({.kind = TypeKind::Record,
                      .members = std::move(fields),
                      .name = symbol_.declaration->name.text + "_minutes"});
  }

  /// A name that hides no parameter and no other name of the expansion.
  std::string fresh(std::string name) {
    while (self_.parameters->find(name) != nullptr || !taken_.insert(name).second) name += '_';
    return name;
  }

  [[nodiscard]] std::string write_signature() const {
    Names parameters;
    for (const auto& each : symbol_.declaration->parameters) {
      parameters.emplace_back(source(
          each.name.span.to(each.fallback != nullptr ? each.fallback->span : each.type->span)));
    }
    return fmt::format("type {0} = {1}\n\nflow {2}({3}) -> {0} outcomes no_quorum({0})",
                       self_.result->name, spell(*self_.result), symbol_.declaration->name.text,
                       join(parameters, ", "));
  }

  [[nodiscard]] std::string write_member(std::size_t index, const std::string& site) const {
    const auto& member = self_.members[index];
    const auto& affirm = *given_["affirm"];
    const auto name = spell(names_[index]);
    Names arguments;
    for (const auto& each : self_.parameters->members)
      arguments.push_back(fmt::format("{0}: {0}", each.name));
    auto text =
        fmt::format("    step {} = {}({})", site, source(member.span), join(arguments, ", "));
    if (timeout_) text += " timeout " + format_duration(*timeout_);
    text += fmt::format(
        "\n      on success({1}) {{ yield {{ name: {0}, vote: {1}, affirms: {2}, error: null }} "
        "}}\n",
        name, affirm.name.text, source(affirm.operands.front()->span));
    const auto failure = [&](std::string_view head, std::string_view error) {
      return fmt::format(
          "      on {} {{ yield {{ name: {}, vote: null, affirms: false, error: {} }} }}\n", head,
          name, error);
    };
    for (const auto& outcome : member.callee->outcomes) {
      const auto message = spell(fmt::format("{} ended as {}", names_[index], outcome.name));
      text += fail_fast_ ? fmt::format("      on {} {{ fail {} }}\n", outcome.name, message)
                         : failure(outcome.name, fmt::format("{{ code: {}, message: {} }}",
                                                             spell(outcome.name), message));
    }
    return fail_fast_ ? text : text + failure("error(cause)", "cause");
  }

  /// The summary is added by code beside the votes, so no editor can drop the dissent.
  std::string write_editor(const ir::Use& editor, const std::string& count) {
    Names arguments;
    for (const auto& [name, type, doc, fallback] : editor.callee->parameters->members) {
      if (editor_offer_->find(name) == nullptr) continue;
      const auto from_count = name == "minutes" ? count : count + "." + name;
      arguments.push_back(name + ": " +
                          (self_.parameters->find(name) != nullptr ? name : from_count));
    }
    const auto site = fresh("summary");
    auto text = fmt::format(
        "  if {0}.completed == 0 {{\n    exit no_quorum({0})\n  }}\n  step {1} = {2}({3})\n", count,
        site, source(editor.span), join(arguments, ", "));
    for (const auto& outcome : editor.callee->outcomes)
      text += fmt::format("    on {} {{ yield null }}\n", outcome.name);
    minutes_ = fresh("minutes");
    return text + fmt::format("  let {} = {{ ...{}, summary: {} }}\n", minutes_, count, site);
  }

  std::string write_flow() {
    std::string text = write_signature() + " {\n  parallel {\n";
    Names sites;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      sites.push_back(fresh(names_[i]));
      text += write_member(i, sites.back());
    }
    const auto members = fresh("members");
    const auto count = minutes_ = fresh("count");
    text += fmt::format(R"(  }}
  let {0} = [{1}]
  let {2} = {{
    members: {0},
    completed: {0}.count(each => each.error == null),
    failed: {0}.count(each => each.error != null),
    affirmative: {0}.count(each => each.affirms),
    dissenters: {0}.filter(each => each.error == null && !each.affirms).map(each => each.name),
  }}
)",
                        members, join(sites, ", "), count);
    if (editor_) text += write_editor(*editor_, count);
    return text +
           fmt::format(
               "  if {0}.affirmative < {1} {{\n    exit no_quorum({0})\n  }}\n  return {0}\n}}",
               minutes_, quorum_);
  }

  Context& context_;
  Symbol& symbol_;
  ir::Callable& self_;
  Expressions expressions_;
  Arguments given_;

  Names names_;
  TypeRef vote_;
  std::int64_t quorum_ = 0;
  std::optional<Millis> timeout_;
  bool fail_fast_ = false;
  std::optional<ir::Use> editor_;
  TypeRef editor_offer_;

  std::set<std::string> taken_;
  std::string minutes_;
};

}  // namespace

void expand_boardroom(Context& context, Symbol& symbol) { Boardroom(context, symbol).expand(); }

}  // namespace flow::check
