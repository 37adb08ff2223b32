#pragma once

#include <map>

#include "compiler/source/diagnostics.h"
#include "compiler/syntax/ast.h"

namespace flow {

/// What becomes of a flow or a test whose last `}` is missing. Its statements may have landed in
/// the wrong block, so they are good for an editor's guesses but not for error messages.
enum class Unclosed : std::uint8_t { Drop, Keep };

/// Gives a tree for any bytes at all: what does not parse is reported and marked as broken.
ast::File parse(const Sources& sources, FileId file, Diagnostics& diagnostics,
                Unclosed unclosed = Unclosed::Drop);

/// Keeps the last sound tree of each path, for whoever checks the same files again and again.
class ParseCache {
 public:
  std::shared_ptr<const ast::File> parse(const Sources& sources, FileId file,
                                         Diagnostics& diagnostics, Unclosed unclosed);
  void clear() { trees_.clear(); }

 private:
  struct Tree {
    std::string text;
    std::shared_ptr<ast::File> file;
  };
  std::map<std::string, Tree> trees_;
};

/// How the parser fares on a text from some offset on.
struct Trial {
  enum class Verdict : std::uint8_t { Whole, Unfinished, Wrong };
  Verdict verdict = Verdict::Wrong;
  Names keywords;  // That could stand at the offset.
};
Trial try_parse(const SourceFile& source, std::uint32_t from);

}  // namespace flow
