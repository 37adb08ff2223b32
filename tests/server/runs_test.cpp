// Starting, reading and deciding over REST.
#include "tests/support/served.h"
#include "tests/support/test.h"

namespace flow::test {

TEST_CASE("a run is started, and read by its owner") {
  Served served("flow main(n: int) -> int { return n + 1 }");
  served.start();
  const auto service = served.caller("service");
  const auto started = service.post("/flows/main/runs", R"({"n": 9007199254740993})");
  CHECK(started.status == 201);
  CHECK(started.json()["output"] == 9007199254740994);
  CHECK(service.request("GET", started.headers.at("location")).json() == started.json());
  CHECK(served.stop().code == 0);
  CHECK(served.verifies());
}

}  // namespace flow::test
