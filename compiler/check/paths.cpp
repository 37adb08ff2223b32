// The paths that a bundle gives its files. They are those that the imports spell, which do not say
// where the checkout is, and they must lead each import to its file with no disk to ask.
#include "compiler/check/declarations.h"

namespace flow::check {
namespace {

namespace fs = std::filesystem;

fs::path beside(const fs::path& file, const std::string& written) {
  return (file.parent_path() / written).lexically_normal();
}

class PathChooser {
 public:
  explicit PathChooser(Context& context)
      : context_(context),
        out_(context.out),
        folder_(context.roots.front()->real_path.parent_path()) {}

  void run(const fs::path& first) {
    paths_[FileId{}] = name_of_first(first);
    // A file is listed after the first that imports it, so it has its path when its turn comes.
    for (const auto& file : out_.files) {
      for (const auto& import : file.imports) {
        const auto spelled = beside(paths_.at(file.id), import.written);
        if (!paths_.contains(import.file)) paths_[import.file] = choose(import.file, spelled);
        const auto& own = paths_[import.file];
        if (spelled.native() != own.native()) out_.other_paths[spelled] = own;
      }
    }
    for (auto& file : out_.files) {
      if (!file.from_stdlib) file.path = paths_.at(file.id);
    }
  }

 private:
  const std::string& locate(const fs::path& path) {
    return context_.locate((folder_ / path).lexically_normal());
  }

  /// A link keeps its own name, unless another file of the program has that name.
  fs::path name_of_first(const fs::path& given) {
    const auto namesake =
        std::ranges::find(out_.files, locate(given.filename()), &Checked::Source::path);
    const bool is_free = namesake == out_.files.end() || namesake->id == FileId{};
    return (is_free ? given : context_.roots.front()->real_path).filename();
  }

  /// The real path, where the file's own imports would go astray from the spelled one.
  fs::path choose(FileId id, const fs::path& spelled) {
    const auto& file = out_.source(id);
    auto real = fs::path(file.path).lexically_relative(folder_);
    const auto arrives = [&](const Checked::Import& import) {
      return locate(beside(spelled, import.written)) == out_.source(import.file).path;
    };
    return real == spelled || std::ranges::all_of(file.imports, arrives) ? spelled : real;
  }

  Context& context_;
  Checked& out_;
  fs::path folder_;
  std::map<FileId, fs::path> paths_;
};

}  // namespace

void choose_paths(Context& context, const std::string& first) { PathChooser(context).run(first); }

}  // namespace flow::check
