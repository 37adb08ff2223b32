// The files that the editor works on: its open buffers, and the disk behind them.
#pragma once

#include <map>
#include <set>

#include "compiler/check/check.h"
#include "compiler/lsp/positions.h"
#include "compiler/syntax/parse.h"

namespace flow::lsp {

/// What the editor said that it understands.
struct Client {
  Encoding encoding = Encoding::Utf16;
  bool snippets = false;
  bool label_offsets = false;
  bool symbol_trees = false;
};

/// One name for a file, whichever link or URI leads to it.
using FileKey = std::string;
FileKey key_of(const std::string& path);

struct Document {
  std::string uri;
  std::string path;
  FileKey key;
  Value version;
  std::string mark;  // The byte order mark, which `source` leaves out.
  SourceFile source;
};

/// Texts that stand in for some files during one check.
using Drafts = std::map<FileKey, std::string>;

class Workspace {
 public:
  const Document& open(const Value& item);
  const Document& change(const Value& item, const List& changes);
  void close(const Document& document);
  /// Throws unless it is open.
  [[nodiscard]] const Document& document(const Value& item) const;
  [[nodiscard]] const Document* find(const FileKey& key) const;
  [[nodiscard]] Positions positions(const Document& document) const;

  [[nodiscard]] Result<std::string> read(const std::string& path) const;
  /// The open files, and the .flow files in and under the folders. A file that lies outside those
  /// brings the files beside it.
  [[nodiscard]] Names all_paths() const;

  Client client;
  std::set<std::string> folders;
  ParseCache trees;

 private:
  std::map<FileKey, Document> open_;
};

}  // namespace flow::lsp
