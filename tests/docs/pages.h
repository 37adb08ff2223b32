// The manual, as text to check.
#pragma once

#include "tests/support/sandbox.h"

namespace flow::test {

struct CodeBlock {
  std::string kind;
  std::string name;  // What follows the kind on the fence: a file, or a fragment's frame.
  std::string text;
};

struct Page {
  std::filesystem::path file;
  std::string text;
  std::string prose;  // The text without its code blocks.
  std::vector<CodeBlock> blocks;
};

std::string checkout_text(const std::filesystem::path& relative);
Page read_page(const std::filesystem::path& relative);
/// The Markdown files at the top, in docs/ and in flows/.
std::vector<Page> all_pages();
/// The first group of each match.
Names captures(const std::string& text, const std::string& expression);

}  // namespace flow::test
