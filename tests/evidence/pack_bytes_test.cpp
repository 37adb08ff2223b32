#include "tests/evidence/helpers.h"

namespace flow::test {
namespace {

/// The places in `bytes` at which a changed bit is not refused. `render` gives the pack then.
std::vector<std::size_t> unnoticed(const Sandbox& box, std::string& bytes,
                                   const std::function<std::string()>& render) {
  const auto exit_code = [&] {
    box.write("run.flowp", render());
    return box.flowvm({"verify", "run.flowp", "--public-key", "operator.pub"}).code;
  };
  REQUIRE(exit_code() == 0);
  REQUIRE_FALSE(bytes.empty());
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const char was = bytes[at];
    bytes[at] = static_cast<char>(static_cast<unsigned char>(was) ^ (1U << (at % 8)));
    if (exit_code() != 1) places.push_back(at);
    bytes[at] = was;
  }
  return places;
}

Pack small_pack(const Sandbox& box) {
  box.write("m.flow", "flow m(n: int) -> int { return n }");
  return export_pack(box, box.vm({"run", "m.flow", "--input", "n: 1"}));
}

}  // namespace

TEST_CASE("any one changed byte of a pack fails, and so does one more or one fewer") {
  const Sandbox box;
  small_pack(box);
  auto bytes = box.read("run.flowp");
  CHECK(unnoticed(box, bytes, [&] { return bytes; }).empty());
  for (const auto& changed : {bytes + '\0', bytes.substr(0, bytes.size() - 1), std::string()}) {
    box.write("run.flowp", changed);
    CHECK_THAT(problems(verify_elsewhere(box)), Contains("the pack: "));
  }
}

TEST_CASE("a changed byte of a payload or a log entry fails even where the file is signed again") {
  const Sandbox box;
  auto pack = small_pack(box);
  const auto key = key_of(box);
  for (auto* part : {&pack.commits.front().payloads, &pack.log.at(0).body})
    CHECK(unnoticed(box, *part, [&] { return encode_pack(pack, key); }).empty());
}

}  // namespace flow::test
