// Three real servers on one PostgreSQL store, and ways to call them all at once.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "tests/postgres/either.h"
#include "tests/support/served.h"

namespace flow::test {

/// A project whose main.flow is published as `main`. The servers share its folder, and so its key.
class Fleet : public Project {
 public:
  static constexpr std::size_t kServers = 3;

  /// `settings` are more lines for flow.yaml. The variable SECRET holds `kWebhookSecret`.
  explicit Fleet(std::string_view source, std::string_view settings = "",
                 std::string store = empty_database());

  /// Restarts every server with these settings.
  void configure(std::string_view settings);
  /// Kills the one that is there.
  void start(std::size_t index);
  void signal(std::size_t index, int number) const;

  /// Makes a token.
  [[nodiscard]] std::string person(const std::string& name, const std::string& role) const;
  /// Indexes past the last server go round. With no token, it is an operator's.
  [[nodiscard]] Caller caller(std::size_t index, const std::string& token = "") const;
  /// Fails the test, with the reason, unless `flowvm verify` accepts these arguments.
  void check_verifies(Names arguments = {}) const;

 private:
  void write_settings(std::string_view settings) const;
  void launch(std::size_t index);
  void start_all();

  std::string store_;
  std::string operator_;
  std::array<std::unique_ptr<Process>, kServers> servers_;
};

/// For an answer that comes when the run is at rest, however busy the machine is.
inline const HeaderMap kPatient{{"Prefer", "wait=60"}};

/// Makes `count` requests, each on a thread of its own, and lets them all go at one moment.
std::vector<Answered> race(std::size_t count, const std::function<Answered(std::size_t)>& request);

/// The run's status in each answer, or the code of its refusal.
Names results_of(const std::vector<Answered>& answers);

/// `{ "text": TEXT }`
std::string with_text(const std::string& text);

}  // namespace flow::test
