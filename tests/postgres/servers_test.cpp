// Three servers on one PostgreSQL, while they and it fail. FLOW_CHAOS_RUNS sets the number of runs.
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "tests/support/cluster.h"
#include "tests/support/http_server.h"
#include "tests/support/load.h"
#include "tests/support/test.h"
#include "vm/store/location.h"

namespace flow::test {
namespace {

constexpr std::string_view kSource = R"(
  unattended write action pay(n: untrusted int) -> json via http {
    connection: "bank", post: "/keyed", body: { n }, idempotency_header: "Idempotency-Key",
  }
  unattended write action mail(n: untrusted int) -> json via http { connection: "bank", post: "/bare", body: { n } }
  flow main(n: int = 0, gated: bool = false) {
    if gated { step asked = note(text: "asked") approve(by: "finance") }
    step paid = pay(n: n) retry(attempts: 5)
    sleep 300ms
    step mailed = mail(n: n)
  })";

class Fleet {
 public:
  Fleet() {
    home.write("flow.yaml", fmt::format("{}connections: {{ bank: {{ base_url: \"{}\" }} }}",
                                        cluster.setting(), bank.url()));
    REQUIRE(home.flowc({"publish", "main.flow"}).code == 0);
    const auto variable = home.token("service").front();
    token_ = variable.substr(variable.find('=') + 1);
    for (std::size_t index = 0; index < kServers; ++index) start(index);
  }

  static constexpr std::size_t kServers = 3;

  /// Kills the one that is there.
  void start(std::size_t index) {
    auto& server = servers_.at(index);
    server.reset();
    server = std::make_unique<Process>(
        home.start_flowvm({"serve", "--json", "--listen", "127.0.0.1:0"}));
    wait_until([&] { return server->output_so_far().ends_with('\n'); });
  }
  void signal(std::size_t index, int number) const { ::kill(servers_.at(index)->id(), number); }
  [[nodiscard]] Caller caller(std::size_t index) const {
    return {json(servers_.at(index)->output_so_far())["url"].text(), token_};
  }
  [[nodiscard]] std::int64_t count(const std::string& rows) const {
    return sql::open_database(cluster.url())
        ->one("SELECT count(*) FROM " + rows, {},
              [](const sql::Row& row) { return row.number(0).value_or(0); })
        .value_or(0);
  }

  Cluster cluster;
  HttpServer bank{[](const Received&, Responder& client) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    client.reply(200, "{}");
  }};
  Project home{kSource};

 private:
  std::string token_;
  std::array<std::unique_ptr<Process>, kServers> servers_;
};

void check_writes(const std::vector<Received>& requests) {
  std::map<std::string, std::set<std::string>> keys;
  std::map<std::string, int> bare;
  for (const auto& request : requests) {
    if (request.target == "/keyed")
      keys[request.body].insert(request.header("idempotency-key"));
    else
      ++bare[request.body];
  }
  CHECK(!bare.empty());
  CHECK(std::ranges::all_of(keys, [](const auto& each) { return each.second.size() == 1; }));
  CHECK(std::ranges::all_of(bare, [](const auto& each) { return each.second == 1; }));
}

enum class Fault : std::uint8_t { Kill, Pause, Database };

void inflict(Fleet& fleet, Fault fault, std::size_t victim) {
  switch (fault) {
    case Fault::Kill: return fleet.start(victim);
    case Fault::Pause:
      fleet.signal(victim, SIGSTOP);
      std::this_thread::sleep_for(std::chrono::milliseconds(sql::kLeaseMs + 1'500));
      return fleet.signal(victim, SIGCONT);
    case Fault::Database: fleet.cluster.stop(); return fleet.cluster.start();
  }
}

}  // namespace

TEST_CASE("one server starts a run, another decides it, and a third sees it end") {
  Fleet fleet;
  const auto run = fleet.caller(0).post("/flows/main/runs", R"({"gated": true})").json();
  const auto variable = fleet.home.token("ada", {"--role", "finance"}).front();
  const Caller ada{fleet.caller(1).url, variable.substr(variable.find('=') + 1)};
  CHECK(ada.post("/approvals/" + first_wait(run) + "/decision", R"({"decision": "approve"})",
                 {{"Prefer", "wait=0"}})
                .status /
            100 ==
        2);
  CHECK_THAT(fleet.caller(2).get("/runs/" + run["run"].text() + "/events").body,
             Contains("completed"));
  CHECK(fleet.bank.requests().size() == 2);
}

TEST_CASE("without the database a server answers 503, and goes on when it is back") {
  Fleet fleet;
  const auto service = fleet.caller(0);
  fleet.cluster.stop();
  const auto refused = service.post("/flows/main/runs");
  CHECK(refused.status == 503);
  CHECK_THAT(refused.body, !Contains(std::string(Cluster::kPassword)));
  CHECK(fleet.bank.requests().empty());
  fleet.cluster.start();
  wait_until([&] {
    return service.post("/flows/main/runs", "{}", {{"Prefer", "wait=30"}}).json()["status"] ==
           "completed";
  });
}

TEST_CASE("kills, pauses and a database's crash lose no run and repeat no write") {
  const char* asked = std::getenv("FLOW_CHAOS_RUNS");
  const std::size_t total = asked == nullptr ? 450 : std::stoul(asked);
  const std::size_t round = std::max<std::size_t>(150, total / 12);
  std::mt19937 chance(static_cast<unsigned>(total));
  Fleet fleet;
  Names acknowledged;
  int number = 0;
  for (int turn = 0; acknowledged.size() < total; ++turn) {
    const auto victim = chance() % Fleet::kServers;
    const auto goal = acknowledged.size() + round;
    Load{fleet.caller(victim),
         "/flows/main/runs",
         16,
         [&] {
           return acknowledged.size() < goal
                      ? std::optional(fmt::format(R"({{"n": {}}})", ++number))
                      : std::nullopt;
         },
         [&](int status, const std::string& body, double) {
           if (status / 100 == 2) acknowledged.push_back(json(body)["run"].text());
         },
         {{"Prefer", "wait=0"}}}
        .run();
    inflict(fleet, static_cast<Fault>(turn % 3), victim);
  }
  wait_until([&] {
    return fleet.count(
               "runs WHERE ended IS NULL AND id NOT IN (SELECT run FROM waits WHERE kind = "
               "'in_doubt')") == 0;
  });
  CHECK(
      std::ranges::includes(sorted(column(fleet.home.vm({"runs"}), "run")), sorted(acknowledged)));
  check_writes(fleet.bank.requests());
  CHECK(fleet.home.verifies());
  WARN(acknowledged.size() << " acknowledged, " << fleet.count("runs WHERE status = 'completed'")
                           << " completed, " << fleet.count("waits WHERE kind = 'in_doubt'")
                           << " in doubt");
}

}  // namespace flow::test
