// Records, checkpoints, packs and keys while every server writes.
#include "tests/postgres/traffic.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kIdle = "flow main() {}";

std::string body_of(const Answered& answer) {
  CAPTURE(answer.status == 200 ? "" : answer.body);
  REQUIRE(answer.status == 200);
  return answer.body;
}

/// Gives the name of the file.
std::string keep(const Fleet& fleet, const std::string& name, const Answered& answer) {
  fleet.write(name, body_of(answer));
  return name;
}

}  // namespace

TEST_CASE("of many runs at all servers at once, every record is there once") {
  const Fleet fleet(kIdle);
  Traffic traffic(fleet);
  traffic.let_pass(100);
  traffic.finish();
  fleet.check_verifies();
}

TEST_CASE("checkpoints and packs that are taken under load verify afterwards") {
  const Fleet fleet(kIdle);
  fleet.write("operator.pub", fleet.flowvm({"key"}).out);
  Traffic traffic(fleet);
  std::vector<Names> claims;
  for (std::size_t server = 0; server < Fleet::kServers; ++server) {
    traffic.let_pass(5);
    const auto auditor = fleet.caller(server);
    const auto run = traffic.last_run((server + 1) % Fleet::kServers);
    const auto checkpoint = keep(fleet, run + ".json", auditor.get("/checkpoint"));
    const auto pack = keep(fleet, run + ".flowp", auditor.get("/runs/" + run + "/pack"));
    claims.push_back({"--checkpoint", checkpoint});
    claims.push_back({pack, "--public-key", "operator.pub"});

    // Another server had answered for the run, so the checkpoint covers it.
    const auto reaching = run + "-reaching.flowp";
    REQUIRE(fleet.flowvm({"export", run, "--checkpoint", checkpoint, "-o", reaching}).code == 0);
    claims.push_back({reaching, "--public-key", "operator.pub", "--checkpoint", checkpoint});
  }
  // The store is whole at any moment, too.
  fleet.check_verifies();
  traffic.finish();
  for (const auto& claim : claims) fleet.check_verifies(claim);
  fleet.check_verifies();
}

TEST_CASE("the key is rotated under load, and no run or evidence suffers") {
  const Fleet fleet(kIdle);
  fleet.write("first.pub", fleet.flowvm({"key"}).out);
  Traffic traffic(fleet);
  traffic.let_pass(4);
  const auto before = keep(fleet, "before.json", fleet.caller(0).get("/checkpoint"));
  Names keys{fleet.caller(0).get("/key").json()["id"].text()};
  for (std::size_t round = 0; round < 2 * Fleet::kServers; ++round) {
    const auto key = json(body_of(fleet.caller(round).post("/key/rotate")))["id"].text();
    CHECK(std::ranges::count(keys, key) == 0);
    CHECK(fleet.caller(round + 1).get("/key").json()["id"] == key);
    keys.push_back(key);
    traffic.let_pass(4);
  }
  const auto pack =
      keep(fleet, "after.flowp", fleet.caller(1).get("/runs/" + traffic.last_run(0) + "/pack"));
  traffic.finish();
  fleet.check_verifies({pack, "--public-key", "first.pub"});
  fleet.check_verifies({"--public-key", "first.pub", "--checkpoint", before});
}

TEST_CASE("a server goes on reading and vouching while another rotates the key") {
  const Fleet fleet(kIdle);
  const auto run = "/runs/" + fleet.caller(0).post("/flows/main/runs").json()["run"].text();
  const Names paths{"/checkpoint", run + "/pack", run, run + "/verify"};
  std::atomic<bool> is_rotating = true;
  // Each gives its first bad answer, or else its last.
  const auto answers = race(2 * paths.size() + 1, [&](std::size_t index) {
    Answered answer;
    if (index == 0) {
      for (int round = 0; round < 30; ++round) answer = fleet.caller(0).post("/key/rotate");
      is_rotating = false;
      return answer;
    }
    const auto reader = fleet.caller(1 + ((index - 1) / paths.size()));
    const auto& path = paths[index % paths.size()];
    do {
      answer = path.ends_with("/verify") ? reader.post(path) : reader.get(path);
    } while (is_rotating && answer.status == 200 && answer.json()["verified"] != false);
    return answer;
  });
  for (const auto& answer : answers) {
    CAPTURE(answer.json());
    CHECK(answer.status == 200);
    CHECK(answer.json()["verified"] != false);
  }
  fleet.check_verifies();
}

}  // namespace flow::test
