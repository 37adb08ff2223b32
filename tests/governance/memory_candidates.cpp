#include "tests/governance/memory_candidates.h"

#include "tests/support/store_file.h"
#include "vm/store/journal.h"

namespace flow::test {

CandidateProject::CandidateProject(std::string group, std::string_view source,
                                   std::vector<Move> moves)
    : Project(source), model(ModelApi::Responses, std::move(moves)), group_(std::move(group)) {
  write("flow.yaml", model.config());
  environment = {kMockKeyVariable};
}

Value CandidateProject::act(std::string command, const Value& candidate, const Names& options,
                            const Names& more_environment) const {
  Names arguments{group_, std::move(command), candidate["id"].text()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return vm(std::move(arguments), more_environment);
}

Names CandidateProject::ruling(const std::string& command, const Value& candidate) const {
  Names arguments{group_,
                  command,
                  candidate["id"].text(),
                  "--fingerprint",
                  candidate["fingerprint"].text(),
                  "--reason",
                  "I have read it."};
  if (group_ == "forge" && command == "promote")
    arguments.insert(arguments.end(), {"-o", "forged.flow"});
  return arguments;
}

Names CandidateProject::states() const { return column(vm({group_, "list"}), "state"); }

Names CandidateProject::failed_gates(const Value& candidate) const {
  const auto qualified = act("qualify", candidate);
  CAPTURE(qualified);
  REQUIRE(!qualified["qualification"].is_null());
  Names failed;
  for (const auto& gate : qualified["qualification"]["gates"].items()) {
    if (!gate["passed"].is_true()) failed.push_back(gate["name"].text());
  }
  CHECK(qualified["state"] == (failed.empty() ? "qualified" : "disqualified"));
  return failed;
}

Value CandidateProject::altered(const Value& candidate, const Fields& changes) const {
  Store store(sql::open_sqlite(path(".flow/store.db")), KeyFile(path(".flow/store.db.key")));
  auto act = Journal(store).about(group_, candidate["id"].text()).at(0);
  auto fields = act.body.with(changes).fields();
  std::erase_if(fields, [](const Field& field) { return field.name == "fingerprint"; });
  const auto body = Value::record(std::move(fields));
  act.body = body.with({{"fingerprint", sha256({to_json(body)}).hex()}}).with(changes);
  act.subject += to_hex(random_bytes(4));
  Journal(store).append(act);
  return act.body.with({{"id", act.subject}});
}

void CandidateProject::erase(const Value& run) const {
  REQUIRE(flowvm({"erase", run.text(), "--reason", "asked to"}).code == 0);
}

void CandidateProject::damage(const Value& run) const {
  StoreFile(*this).tamper(
      fmt::format("UPDATE commits SET head = zeroblob(32) WHERE run = '{}' AND last", run.text()));
}

}  // namespace flow::test
