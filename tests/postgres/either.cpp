#include "tests/postgres/either.h"

#include "tests/support/test.h"
#include "vm/store/location.h"

namespace flow::test {
namespace {

constexpr std::string_view kSource = R"(
  flow part(text: string) { step first = jot(text: text) }
  flow main(text: string = "plain") {
    step child = part(text: text)
    step second = note(text: "second") approve()
  })";

}  // namespace

const Cluster& shared_cluster() {
  static const Cluster kCluster;
  return kCluster;
}

std::string empty_database() {
  static int count = 0;
  const auto name = fmt::format("store{}", ++count);
  const auto url = shared_cluster().url();
  sql::open_database(url)->run("CREATE DATABASE " + name);
  return url.substr(0, url.rfind('/') + 1) + name;
}

Either::Either(bool is_postgres)
    : Project(kSource), store(is_postgres ? empty_database() : path(".flow/store.db").string()) {
  write("flow.yaml", "store: " + store);
}

void Either::add_handbook() const {
  write("handbook.md", "# Refunds\nA refund needs a receipt.\n\n# Doors\nLock them.\n");
  REQUIRE(flowvm({"knowledge", "add", "handbook.md"}).code == 0);
}

}  // namespace flow::test
