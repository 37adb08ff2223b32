// Both ask the checker about a copy of the file that is mended at the cursor.
#include <llvm/ADT/StringExtras.h>

#include "compiler/lsp/features.h"
#include "compiler/lsp/presentation.h"
#include "compiler/syntax/unfinished.h"

namespace flow::lsp {
namespace {

/// Stands for the word being typed, so that nothing resolves it.
constexpr std::string_view kPlaceholder = "__cursor__";

Span word_around(const std::string& text, std::uint32_t offset) {
  const auto in_word = [](char byte) { return llvm::isAlnum(byte) || byte == '_'; };
  Span word{.begin = offset, .end = offset};
  while (word.begin > 0 && in_word(text[word.begin - 1])) --word.begin;
  while (in_word(text[word.end])) ++word.end;
  return word;
}

syntax::Mended with_placeholder(std::string text, Span word) {
  text.replace(word.begin, word.end - word.begin, kPlaceholder);
  word.end = word.begin + static_cast<std::uint32_t>(kPlaceholder.size());
  return syntax::mend(SourceFile("", text), word);
}

Analysis ask(const Request& request, const syntax::Mended& mended, std::uint32_t cursor) {
  return {request.workspace,
          request.document.path,
          {.index = true, .cursor = cursor},
          {{request.document.key, mended.text}}};
}

class Menu {
 public:
  Menu(const Request& request, Span typed, char following, bool in_string)
      : request_(request), typed_(typed), following_(following), in_string_(in_string) {}

  void add(const Mention& offer) {
    const auto& entity = *offer.entity;
    const bool usable = entity.sort == Sort::Choice || offer.is_key ||
                        entity.sort == Sort::Module || is_identifier(entity.name);
    if (!usable || entity.name == kPlaceholder) return;
    const auto label = label_of(offer);
    if (!labels_.emplace(label, offer.is_key).second) return;
    const bool is_call =
        entity.sort == Sort::Method || entity.sort == Sort::Prompt || entity.sort == Sort::Function;
    const bool snippet = is_call && following_ != '(' && request_.workspace.client.snippets;
    auto inserted = label;
    if (offer.is_key && following_ != ':') inserted += ": ";
    if (snippet) inserted += "($0)";
    Fields item{{"label", label},
                {"kind", look_of(entity.sort).completion_kind},
                {"sortText", fmt::format("{:05}", items.size())},
                {"insertTextFormat", snippet ? 2 : 1},
                {"textEdit", request_.positions().edit(typed_, inserted)}};
    if (const auto detail = heading(offer); detail != entity.name)
      item.push_back({"detail", detail});
    if (!entity.doc.empty()) item.push_back({"documentation", markdown(entity.doc)});
    items.push_back(Value::record(std::move(item)));
  }

  List items;

 private:
  [[nodiscard]] std::string label_of(const Mention& offer) const {
    const auto& name = offer.entity->name;
    const bool is_string =
        offer.entity->sort == Sort::Choice || (offer.is_key && !is_identifier(name));
    if (!is_string) return name;
    const auto quoted = spell(Value(name));
    return in_string_ ? quoted.substr(1, quoted.size() - 2) : quoted;
  }

  const Request& request_;
  Span typed_;
  char following_;
  bool in_string_;
  std::set<std::pair<std::string, bool>> labels_;
};

Value signature_of(const OpenCall& call, const Client& client) {
  auto label = call.callee + "(";
  List parameters;
  for (const auto& each : call.parameters) {
    if (!parameters.empty()) label += ", ";
    const auto start = width(label, client.encoding);
    const auto text = parameter_text(each);
    label += text;
    const auto marked =
        client.label_offsets ? Value(List{start, width(label, client.encoding)}) : Value(text);
    parameters.push_back(Value::record({{"label", marked}, {"documentation", each.doc}}));
  }
  const auto result = type_text(call.result);
  label += result.empty() || result == "null" ? ")" : ") -> " + result;
  return Value::record({{"label", label},
                        {"documentation", markdown(call.doc)},
                        {"parameters", std::move(parameters)}});
}

}  // namespace

Value complete(const Request& request) {
  const auto& text = request.document.source.text();
  const auto cursor = request.positions().offset(request.position());
  const auto word = word_around(text, cursor);
  if (llvm::isDigit(text[word.begin])) return List();
  const auto mended = with_placeholder(text, word);
  const auto analysis = ask(request, mended, word.begin + 1);
  const auto& offers = analysis.index().offers;
  Menu menu(request, {.begin = word.begin, .end = cursor}, text[word.end], mended.in_string);
  if (mended.fits) {
    for (const auto& offer : offers) menu.add(offer);
  }
  for (const auto& keyword : mended.keywords) {
    const Entity entity{keyword, Sort::Keyword};
    menu.add({.entity = &entity});
  }
  return std::move(menu.items);
}

Value signature_help(const Request& request) {
  const auto& source = request.document.source;
  const auto cursor = request.positions().offset(request.position());
  const auto word = word_around(source.text(), cursor);
  // After `name:` the parser needs a value; after a value it takes no other.
  auto mended = word.begin == word.end ? with_placeholder(source.text(), word) : syntax::Mended();
  if (!mended.fits) mended = syntax::mend(source, word);
  const auto analysis = ask(request, mended, cursor);
  const auto& call = analysis.index().call;
  if (!call) return {};
  return Value::record({{"signatures", List{signature_of(*call, request.workspace.client)}},
                        {"activeSignature", 0},
                        {"activeParameter", call->active}});
}

}  // namespace flow::lsp
