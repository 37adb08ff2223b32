#include <algorithm>
#include <regex>

#include "tests/docs/pages.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

Names anchors_of(const Page& page) {
  Names anchors;
  for (const auto& heading : captures("\n" + page.prose, R"(\n#+ (.*))")) {
    auto anchor = std::regex_replace(to_lower(heading), std::regex(R"([^\w -])"), "");
    std::ranges::replace(anchor, ' ', '-');
    anchors.push_back(anchor);
  }
  return anchors;
}

void check_link(const Page& page, const std::string& link) {
  INFO(page.file << " links to " << link);
  const auto parts = split(link, "#");
  const auto target = parts[0].empty() ? page.file : page.file.parent_path() / parts[0];
  const bool exists = std::filesystem::exists(in_checkout(target));
  CHECK(exists);
  if (exists && parts.size() > 1)
    CHECK_THAT(anchors_of(read_page(target)), Catch::VectorContains(std::string(parts[1])));
}

}  // namespace

TEST_CASE("each relative link leads to a file, and to its heading") {
  for (const auto& page : all_pages()) {
    const auto without_code = std::regex_replace(page.prose, std::regex("`[^`\n]*`"), "");
    for (const auto& link : captures(without_code, R"(\]\(([^):\s]+)\))")) check_link(page, link);
  }
}

TEST_CASE("the README lists each page of docs/") {
  const auto readme = checkout_text("README.md");
  for (const auto& page : all_pages()) {
    if (page.file.parent_path() == "docs") CHECK_THAT(readme, Contains(page.file.string()));
  }
}

}  // namespace flow::test
