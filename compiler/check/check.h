// The checker's front door, for the command line and the language server alike.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/check/ir.h"
#include "compiler/source/diagnostics.h"

namespace flow {

struct Index;
class ParseCache;

using FileReader = std::function<Result<std::string>(const std::string& path)>;
Result<std::string> read_source_file(const std::string& path);

/// Gives all the spellings of one file's path the same answer, whether or not the file exists.
using FileLocator = std::function<std::string(const std::string& path)>;
/// Absolute, and through no link.
std::string real_path(const std::string& path);

/// The ordinary flow that a boardroom stands for.
struct Expansion {
  Span span;
  std::string text;
};

/// A file with all that it imports, checked and proved. If there are errors, only the sources and
/// the diagnostics may be relied on.
struct Checked {
  Sources sources;
  Diagnostics diagnostics;

  struct Import {
    std::string name;
    std::string written;  // The path.
    FileId file{};
  };
  struct Source {
    FileId id{};
    std::string path;  // From the first file's folder; among files checked together, the real one.
    bool from_stdlib = false;
    std::vector<Import> imports{};  // Of files, by name, and even those that close a cycle.
  };
  std::map<std::string, FileId> roots;  // The files that were asked for, by the path given.
  std::vector<Source> files;            // By id.
  std::map<std::string, std::string> other_paths;  // By which imports reach a file, with its own.
  std::vector<const ir::Callable*> callables;      // Those that the roots declare.
  std::vector<const ir::Callable*> tests;
  std::vector<ir::Trigger> triggers;
  std::vector<Expansion> expansions;
  std::shared_ptr<const void> nodes;  // Owns what those point at.
  std::shared_ptr<Index> index;       // If it was asked for. It holds even where there are errors.
  /// Of files checked together: one of them might be refused when it is checked alone.
  bool may_differ_alone = false;

  [[nodiscard]] bool has_errors() const { return diagnostics.error_count() > 0; }
  [[nodiscard]] const Source& source(FileId file) const;
  /// These files, and each that imports one of them, directly or not.
  [[nodiscard]] std::set<FileId> with_importers(std::set<FileId> imported) const;
};

/// How messages name a file of the stdlib: "<std>/human.flow".
inline constexpr std::string_view kStdlibFolder = "<std>/";

/// Where the files are, and what an editor asks for beyond diagnostics.
struct Inquiry {
  bool index = false;
  std::optional<std::uint32_t> cursor{};  // In the first file: the index says what may stand there.
  bool in_stdlib = false;                 // The first file is a copy of a module of the stdlib.
  ParseCache* trees = nullptr;
  FileLocator locate = real_path;
};

/// Fails only where the file itself cannot be read.
Result<Checked> check_file(const std::string& path, const FileReader& read = read_source_file,
                           const Inquiry& inquiry = {});

/// Checks many files and their tests as a few programs, so that what they share is checked once.
/// A file that cannot be read is the root of none.
std::vector<Checked> check_together(const Names& paths, const FileReader& read,
                                    const Inquiry& inquiry);

}  // namespace flow
