#include "compiler/lsp/analysis.h"

#include "compiler/lsp/stdlib_files.h"
#include "compiler/lsp/uri.h"

namespace flow::lsp {
namespace {

Result<std::string> read_draft(const Workspace& workspace, const Drafts& drafts,
                               const std::string& path) {
  const auto draft = drafts.empty() ? drafts.end() : drafts.find(key_of(path));
  return draft != drafts.end() ? draft->second : workspace.read(path);
}

}  // namespace

Analysis::Analysis(Workspace& workspace, const std::string& path, Inquiry inquiry,
                   const Drafts& drafts)
    : workspace_(&workspace) {
  const auto read = [&](const std::string& wanted) {
    inputs.insert(key_of(wanted));
    return read_draft(workspace, drafts, wanted);
  };
  inquiry.in_stdlib = is_stdlib_file(path);
  inquiry.trees = &workspace.trees;
  checked = or_fail(check_file(path, read, inquiry));
  name_files();
}

Analysis::Analysis(const Workspace& workspace, Checked batch)
    : checked(std::move(batch)), workspace_(&workspace) {
  name_files();
}

std::deque<Analysis> Analysis::together(Workspace& workspace, const Names& paths,
                                        const Drafts& drafts) {
  const auto read = [&](const std::string& path) { return read_draft(workspace, drafts, path); };
  std::deque<Analysis> all;
  for (auto& batch : check_together(paths, read, {.index = true, .trees = &workspace.trees}))
    all.push_back({workspace, std::move(batch)});
  return all;
}

void Analysis::name_files() {
  for (const auto& file : checked.files) keys_[file.id] = key_of(checked.sources[file.id].path());
}

std::string Analysis::uri(FileId file) const {
  if (const auto* open = workspace_->find(key(file))) return open->uri;
  const auto& path = checked.sources[file].path();
  return uri_from_path(
      path.starts_with(kStdlibFolder) ? stdlib_file(path.substr(kStdlibFolder.size())) : path);
}

Positions Analysis::positions(FileId file) const {
  const auto* open = workspace_->find(key(file));
  return {checked.sources[file], open != nullptr ? open->mark : std::string_view(),
          workspace_->client.encoding};
}

Value Analysis::location(Span span) const {
  return Value::record({{"uri", uri(span.file)}, {"range", range(span)}});
}

std::span<const Mention> Analysis::own_mentions() const {
  const auto& all = index().mentions;
  const auto is_own = [](const Mention& each) { return each.span.file == FileId{}; };
  return {all.begin(), std::ranges::partition_point(all, is_own)};
}

const Mention* Analysis::mention_at(const Value& position) const {
  const auto offset = positions().offset(position);
  for (const auto& each : own_mentions()) {
    if (each.span.begin <= offset && offset <= each.span.end) return &each;
  }
  return nullptr;
}

}  // namespace flow::lsp
