#pragma once

#include <deque>

#include "compiler/check/check.h"

namespace flow {

/// What one file calls the callables of others: "crm.find_order". A name follows the shortest chain
/// of imports, and among those the first in the alphabet, so that the order of imports changes no
/// fingerprint. Imports are followed only as far as the questions need.
class Naming {
 public:
  Naming(const Checked& checked, FileId from)
      : checked_(checked), prefixes_{{from, ""}}, unread_{from} {}

  std::string of(const ir::Callable& callable);
  /// Whether it is this file, or one that this file imports, directly or not.
  bool sees(FileId file);

 private:
  const Checked& checked_;
  std::map<FileId, std::string> prefixes_;
  std::deque<FileId> unread_;
};

}  // namespace flow
