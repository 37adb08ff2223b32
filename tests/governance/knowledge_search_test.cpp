#include <map>

#include "tests/governance/knowledge_project.h"
#include "tests/support/store_file.h"

namespace flow::test {
namespace {

Value search(const Sandbox& box, const std::string& query, const std::string& limit = "12") {
  return box.flowvm({"knowledge", "search", "--json", "--limit", limit, "--", query}).json();
}

void check_each_finds_its_source(const Sandbox& box, const std::map<std::string, Names>& queries) {
  for (const auto& [source, each] : queries) {
    for (const auto& query : each) {
      CAPTURE(query);
      CHECK(labels(search(box, query)) == Names{source + ":L1-L1"});
    }
  }
}

TEST_CASE("more terms, rarer terms, the phrase and repeats all rank a passage higher") {
  const Sandbox box;
  add_source(box, "a", "refund");
  add_source(box, "b", "refund refund");
  add_source(box, "c", "late");
  add_source(box, "d", "refund is late");
  add_source(box, "e", "late refund");
  add_source(box, "f", "neither");
  CHECK(labels(search(box, "late refund")) ==
        Names{"e:L1-L1", "d:L1-L1", "c:L1-L1", "b:L1-L1", "a:L1-L1"});
  CHECK(labels(search(box, "late refund", "1")) == Names{"e:L1-L1"});
  CHECK(error_code(search(box, "late", "101")) == "invalid_input");
  CHECK(error_code(search(box, std::string(10'001, 'a'))) == "invalid_input");
}

TEST_CASE("a passage is 24 lines, and shares 4 with the next") {
  const Sandbox box;
  add_source(box, "a", numbered_lines(1, 50));
  const auto result = search(box, "22");
  CHECK(labels(result) == Names{"a:L1-L24", "a:L21-L44"});
  CHECK(result["passages"].items().at(1)["text"].text() + '\n' == numbered_lines(21, 44));
  CHECK(labels(search(box, "50")) == Names{"a:L41-L50"});
}

TEST_CASE("a very long line is found in pieces") {
  const Sandbox box;
  std::string filler;
  while (filler.size() < 50'000) filler += "éé,";
  add_source(box, "a.json", "[\n" + filler + "needle," + filler + "\n]");
  const auto result = search(box, "needle");
  CHECK(labels(result) == Names{"a.json:L2-L2"});
  CHECK_THAT(result["context"].text(), Contains("needle"));
  CHECK(result["context"].text().size() < 9'000);
}

TEST_CASE("a query is plain text, whatever syntax it holds") {
  const Sandbox box;
  add_source(box, "a", "apple");
  for (const auto* query : {"\"apple", "pear AND apple", "pear NOT apple", "NEAR(apple pear, 2)",
                            "nocolumn:apple", "-apple ^*", "apple'); DROP TABLE sources; --"}) {
    CAPTURE(query);
    CHECK(labels(search(box, query)) == Names{"a:L1-L1"});
  }
  for (const auto* query : {"", "\"", "* ( ) ?", "a", "ap*", "OR"})
    CHECK(labels(search(box, query)).empty());
}

TEST_CASE("search sees through case, accents, endings and styles of names") {
  const Sandbox box;
  add_source(box, "de", "Die Straße zum Café");
  add_source(box, "el", "ΟΔΟΣ Привет");
  add_source(box, "en", "Policies: we shipped the boxes");
  add_source(box, "ja", "返金は三十日以内です。ガイド");
  add_source(box, "ko", "환불을 요청합니다");
  add_source(box, "js", "parseHTTPHeader(raw)");
  const std::map<std::string, Names> queries{
      {"de", {"STRASSE", "cafe", "cafe\u0301", "ｃａｆｅ"}},
      {"el", {"οδός", "ПРИВЕТ"}},
      {"en", {"policy", "shipping", "ships", "box"}},
      {"ja", {"返金", "三十日", "金", "ｶﾞｲﾄﾞ"}},
      {"ko", {"환불"}},
      {"js", {"parse_http_header", "parsehttpheader", "http", "header"}}};
  check_each_finds_its_source(box, queries);
  CHECK(labels(search(box, "金返")).empty());
}

TEST_CASE("search finds the start of a word, and numbers however they are joined") {
  const Sandbox box;
  add_source(box, "words", "Authentication: getUserById, Rückerstattungsrichtlinie, cards");
  add_source(box, "joined", "sha256 of INV20394, in s3Bucket");
  add_source(box, "section", "See v4.2. A car costs 1,000.");
  add_source(box, "table", "42,777,9");
  const std::map<std::string, Names> queries{
      {"words", {"auth", "authenticate", "getuser", "Rückerstattung"}},
      {"joined", {"sha", "256", "20394", "s3"}},
      {"section", {"4.2", "1000", "1,000", "car"}},
      {"table", {"42", "777"}}};
  check_each_finds_its_source(box, queries);
  for (const auto* query : {"203", "4.3", "au"}) CHECK(labels(search(box, query)).empty());
  // 100 × log2(1 + 4 ÷ 1), and 1 for holding it once.
  CHECK(search(box, "auth")["scores"] == List{233});
}

TEST_CASE("only the newest version is searched, and reindex gives the same index") {
  const Sandbox box;
  add_source(box, "a", "apple");
  add_source(box, "a", "pear");
  CHECK(labels(search(box, "apple")).empty());
  const auto before = search(box, "pear");
  CHECK(before["context"] == "[a:L1-L1 v2]\npear");
  StoreFile(box).tamper("DELETE FROM knowledge_terms");
  REQUIRE(labels(search(box, "pear")).empty());
  box.vm({"reindex"});
  CHECK(search(box, "pear") == before);
}

TEST_CASE("an old passage with all the terms wins among many that have some") {
  const Sandbox box;
  std::string query;
  for (int term = 10; term < 26; ++term) query += fmt::format("t{} ", term);
  add_source(box, "old", query);
  // Each passage here has one of the terms, and each term is in more than are read.
  std::string text;
  for (int passage = 0; passage < 40'000; ++passage)
    text += fmt::format("{}t{}{}", "\n\n\n\n", 10 + (passage % 16), std::string(16, '\n'));
  add_source(box, "new", text);
  CHECK(labels(search(box, query, "1")) == Names{"old:L1-L1"});
}

}  // namespace
}  // namespace flow::test
