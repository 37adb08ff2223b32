#include "tests/postgres/traffic.h"

#include "tests/support/load.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

constexpr std::string_view kBusy = R"(
  unattended write action put(text: untrusted string) via store { collection: "traffic" }
  flow part(text: string) { step kept = put(text: "${text} b") }
  flow busy(text: string) {
    step first = put(text: "${text} a")
    step child = part(text: text)
    sleep 1ms
    step last = put(text: "${text} c")
  })";

}  // namespace

Traffic::Traffic(const Fleet& fleet) : fleet_(fleet) {
  fleet.write("busy.flow", kBusy);
  REQUIRE(fleet.flowc({"publish", "busy.flow"}).code == 0);
  for (std::size_t server = 0; server < Fleet::kServers; ++server)
    threads_.emplace_back([this, server] { keep_busy(server); });
}

void Traffic::keep_busy(std::size_t server) {
  constexpr std::size_t kConnections = 4;
  Load{fleet_.caller(server),
       "/flows/busy/runs",
       kConnections,
       [&] {
         return is_stopping_ ? std::nullopt : std::optional(with_text(std::to_string(asked_++)));
       },
       [&](int status, const std::string& body, double) {
         const std::scoped_lock lock(mutex_);
         answers_.at(server).push_back({status, {}, body});
       },
       kPatient}
      .run();
}

std::size_t Traffic::answered(std::size_t server) const {
  const std::scoped_lock lock(mutex_);
  return answers_.at(server).size();
}

void Traffic::let_pass(std::size_t runs) const {
  std::array<std::size_t, Fleet::kServers> goals{};
  for (std::size_t server = 0; server < goals.size(); ++server)
    goals.at(server) = answered(server) + runs;
  for (std::size_t server = 0; server < goals.size(); ++server)
    wait_until([&] { return answered(server) >= goals.at(server); });
}

std::string Traffic::last_run(std::size_t server) const {
  const std::scoped_lock lock(mutex_);
  const auto& answers = answers_.at(server);
  return answers.at(answers.size() - 1).json()["run"].text();
}

void Traffic::stop() {
  is_stopping_ = true;
  threads_.clear();
}

void Traffic::finish() {
  stop();
  Names troubles;
  for (const auto& answers : answers_) {
    for (const auto& answer : answers)
      if (answer.json()["status"] != "completed") troubles.push_back(answer.body);
  }
  CAPTURE(troubles);
  CHECK(troubles.empty());

  Names expected;
  for (int run = 0; run < asked_; ++run) {
    for (const char write : {'a', 'b', 'c'}) expected.push_back(fmt::format("{} {}", run, write));
  }
  const auto records = sorted(column(fleet_.vm({"records", "traffic"}), "text"));
  Names lost_or_repeated;
  std::ranges::set_symmetric_difference(records, sorted(expected),
                                        std::back_inserter(lost_or_repeated));
  CHECK(!records.empty());
  CAPTURE(lost_or_repeated);
  CHECK(lost_or_repeated.empty());
}

}  // namespace flow::test
