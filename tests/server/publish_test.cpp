// flowc publish --to
#include "tests/support/http_server.h"
#include "tests/support/served.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

using Catch::Contains;

/// Someone's checkout, with no store.
struct Author : Sandbox {
  explicit Author(const std::string& token) {
    environment = {"FLOW_TOKEN=" + token};
    write("main.flow", "flow main() -> int { return 2 }");
  }
  [[nodiscard]] Finished publish(const std::string& url, Names options = {}) const {
    options.insert(options.begin(), {"publish", "main.flow", "--to", url});
    return flowc(options);
  }
};

}  // namespace

TEST_CASE("a program that is published to a server runs at once") {
  Served served("flow main() -> int { return 1 }");
  served.start();
  const auto caller = served.caller("ci", {"--role", "publisher"});
  const Author author(caller.token);
  CHECK(caller.post("/flows/main/runs").json()["output"] == 1);
  CHECK_THAT(author.publish(served.url + "/", {"--after", "1"}).out, Contains("Published main@2"));
  CHECK(caller.post("/flows/main/runs").json()["output"] == 2);
  CHECK_THAT(author.publish(served.url).out, Contains("means the same already"));
  CHECK(author.publish(served.url, {"--name", "other", "--after", "0", "--json"}).json()["name"] ==
        "other");
  CHECK(column(served.vm({"versions", "other"}), "by") == Names{"ci"});
  CHECK(!std::filesystem::exists(author.path(".flow")));

  // Refusals read and end as they do on the store itself.
  const std::string wider = R"(unattended write action put() via store { collection: "c" }
                               flow main() { step done = put() })";
  author.write("main.flow", wider);
  served.write("main.flow", wider);
  for (Names options : {Names{"--deny-widening"}, Names{"--after", "1"}, Names{"--name", "a/b?c"},
                        Names{"--name", "new", "--deny-widening"}}) {
    const auto remote = author.publish(served.url, options);
    options.insert(options.begin(), {"publish", "main.flow"});
    const auto local = served.flowc(options);
    CHECK(remote.code != 0);
    CHECK(std::tie(remote.code, remote.out, remote.err) ==
          std::tie(local.code, local.out, local.err));
  }
  CHECK_THAT(Author(served.caller("reader", {"--role", "viewer"}).token).publish(served.url).err,
             Contains("`publisher`"));
  CHECK(caller.post("/flows/main/versions", "no bundle").status == 422);
  CHECK(served.verifies());
}

TEST_CASE("the token goes nowhere but to the server that is named") {
  const HttpServer elsewhere([](const Received&, Responder& to) { to.reply(200, "{}"); });
  const HttpServer redirecting(
      [&](const Received&, Responder& to) { to.reply(307, "", {{"Location", elsewhere.url()}}); });
  const Author author("flow_secret");
  CHECK(error_code(author.publish(redirecting.url(), {"--json"}).json()) == "redirect_refused");

  // It reaches the same mock, but is not an address that is known to be this machine's.
  const auto port = elsewhere.url().substr(elsewhere.url().rfind(':'));
  CHECK_THAT(author.publish("http://[::ffff:127.0.0.1]" + port).err, Contains("plain HTTP"));
  CHECK_THAT(author.publish("http://user@127.0.0.1" + port).err, Contains("a scheme and a host"));
  CHECK_THAT(Author("").publish(elsewhere.url()).err, Contains("FLOW_TOKEN"));
  CHECK(author.publish(elsewhere.url(), {"--store", "x.db"}).code == 2);
  CHECK(elsewhere.requests().empty());

  CHECK_THAT(author.publish(elsewhere.url()).err, Contains("not as flowvm does"));
}

}  // namespace flow::test
