#include "tests/postgres/fleet.h"

#include <csignal>
#include <future>
#include <latch>

#include "tests/server/webhook_signing.h"
#include "tests/support/test.h"

namespace flow::test {

Fleet::Fleet(std::string_view source, std::string_view settings, std::string store)
    : Project(source), store_(std::move(store)) {
  environment.push_back("SECRET=" + kWebhookSecret);
  write_settings(settings);
  const auto published = flowc({"publish", "main.flow"});
  INFO(published.err);
  REQUIRE(published.code == 0);
  operator_ = person("service", "operator");
  start_all();
}

void Fleet::write_settings(std::string_view settings) const {
  write("flow.yaml", fmt::format("store: {}\n{}", store_, settings));
}

void Fleet::configure(std::string_view settings) {
  write_settings(settings);
  start_all();
}

void Fleet::launch(std::size_t index) {
  auto& server = servers_.at(index);
  server.reset();
  server = std::make_unique<Process>(start_flowvm({"serve", "--json", "--listen", "127.0.0.1:0"}));
}

void Fleet::start(std::size_t index) {
  launch(index);
  wait_until([&] { return servers_.at(index)->output_so_far().ends_with('\n'); });
}

void Fleet::start_all() {
  for (std::size_t index = 0; index < kServers; ++index) launch(index);
  for (const auto& server : servers_)
    wait_until([&] { return server->output_so_far().ends_with('\n'); });
}

void Fleet::signal(std::size_t index, int number) const {
  ::kill(servers_.at(index)->id(), number);
}

std::string Fleet::person(const std::string& name, const std::string& role) const {
  return vm({"token", "create", name, "--role", role})["token"].text();
}

Caller Fleet::caller(std::size_t index, const std::string& token) const {
  return {json(servers_.at(index % kServers)->output_so_far())["url"].text(),
          token.empty() ? operator_ : token};
}

void Fleet::check_verifies(Names arguments) const {
  arguments.insert(arguments.begin(), "verify");
  const auto verified = flowvm(arguments);
  INFO(join(arguments, " ") << "\n" << verified.out << verified.err);
  CHECK(verified.code == 0);
}

std::vector<Answered> race(std::size_t count, const std::function<Answered(std::size_t)>& request) {
  std::latch ready(static_cast<std::ptrdiff_t>(count));
  std::vector<std::future<Answered>> racers;
  racers.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    racers.push_back(std::async(std::launch::async, [&, index] {
      ready.arrive_and_wait();
      return request(index);
    }));
  }
  std::vector<Answered> answers;
  answers.reserve(count);
  for (auto& racer : racers) answers.push_back(racer.get());
  return answers;
}

Names results_of(const std::vector<Answered>& answers) {
  Names results;
  for (const auto& answer : answers)
    results.push_back(answer.json()[answer.status / 100 == 2 ? "status" : "code"].text());
  return results;
}

std::string with_text(const std::string& text) { return to_json(Value::record({{"text", text}})); }

}  // namespace flow::test
