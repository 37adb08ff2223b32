// std.knowledge and std.memory in flows, agents and tests.
#include "tests/governance/knowledge_project.h"
#include "tests/governance/memory_candidates.h"
#include "tests/support/store_file.h"

namespace flow::test {
namespace {

constexpr std::string_view kReader = R"(
  import std.knowledge
  import std.memory
  flow main(query: string = "refund", last: int = 1) -> [string] {
    step start = knowledge.glance(source: "policy.md") on refused(why) { fail why.code }
    step parts = knowledge.outline(source: "policy.md") on refused(why) { fail why.code }
    step lines = knowledge.focus(source: "policy.md", from: 1, to: last, version: 1)
      on refused(why) { fail why.code }
    step hits = knowledge.grep(source: "policy.md", text: "DAYS") on refused(why) { fail why.code }
    step all = knowledge.full(source: "policy.md") on refused(why) { fail why.code }
    step found = knowledge.search(query: query)
    step known = memory.recall(query: query)
    return [start.headings[0].text, parts.context, lines.passages[0].citation.label,
            hits.result_fingerprint, all.passages[0].text, found.context, known.context]
  }
)";
constexpr std::string_view kPolicy = "# Refunds\nThirty days.";

TEST_CASE("a flow reads what the commands read, and its ledger keeps that") {
  const Project project(kReader);
  add_source(project, "policy.md", kPolicy);
  const auto run = project.run();
  CAPTURE(run);
  CHECK(run["output"].texts() ==
        Names{"# Refunds", "[policy.md:L1-L1 v1]\n# Refunds", "policy.md:L1-L1",
              read_from(project, {"policy.md", "--text", "DAYS"})["result_fingerprint"].text(),
              std::string(kPolicy), fmt::format("[policy.md:L1-L2 v1]\n{}", kPolicy), ""});

  add_source(project, "policy.md", "# Nothing is refunded");
  CHECK(project.verifies());
  CHECK(project.flowvm({"replay", "last", "--against", "main.flow"}).code == 0);
  project.vm({"export", "last", "-o", "run.flowp"});
  CHECK(project.flowvm({"verify", "run.flowp"}).code == 0);
  CHECK(project.run()["output"].texts().at(4) == "# Nothing is refunded");
}

TEST_CASE("a flow is told of an unknown source or a bad range, and an empty query finds nothing") {
  const Project project(kReader);
  CHECK(project.run()["error"]["message"] == "not_found");
  add_source(project, "policy.md", kPolicy);
  CHECK(project.run("last: 3")["error"]["message"] == "invalid_range");
  CHECK(project.run(R"({"query": "?!"})")["output"].texts().at(5).empty());
}

TEST_CASE("an agent is told of its mistake, and can read again") {
  const Project project(R"(
    import std.knowledge
    import std.memory
    skill research {
      instructions: "Cite.", grants: [knowledge.focus, knowledge.search, memory.recall],
    }
    agent scholar() { model: "mock/small", prompt: "Well?", skills: [research], max_tool_calls: 6 }
    flow main() -> string { step answer = scholar()  return answer }
  )");
  const auto focus = [](std::string_view source, int to) {
    return calls("std__knowledge__focus",
                 to_json(Value::record({{"source", source}, {"from", 2}, {"to", to}})));
  };
  const MockProvider model(ModelApi::Responses,
                           {focus("polcy.md", 2), focus("policy.md", 9), focus("policy.md", 2),
                            calls("std__knowledge__search", R"({"query": "days", "limit": 101})"),
                            calls("std__memory__recall", R"({"query": "days"})"), says("Thirty.")});
  project.write("flow.yaml", model.config());
  add_source(project, "policy.md", kPolicy);
  const auto run = project.run("{}", {kMockKeyVariable});
  CAPTURE(run, model.refusals());
  CHECK(run["output"] == "Thirty.");
  const auto results = model.tool_results();
  REQUIRE(results.size() == 5);
  CHECK_THAT(results[0], Contains("did you mean `policy.md`"));
  CHECK_THAT(results[1], Contains("whose lines are 1 to 2"));
  CHECK_THAT(results[2], Contains("Thirty days.") && Contains("policy.md:L2-L2"));
  CHECK_THAT(results[3], Contains("Error: ") && Contains("limit"));
  CHECK_THAT(results[4], Contains(R"("memories":[])"));
  CHECK(project.verifies());
}

TEST_CASE("recall goes by the journal, whatever the index says") {
  const CandidateProject project("memory", R"(
    import std.memory
    flow main() -> [string] {
      step known = memory.recall(query: "parcels")
      return known.memories.map(each => each.title)
    })",
                                 {says("")});
  project.run();
  const auto promote = [&](const std::string& title) {
    auto memory = project.vm({"memory", "propose", "last", "--title", title, "--content",
                              "Weigh each parcel.", "--cite", "known"});
    project.act("qualify", memory);
    REQUIRE(project.vm(project.ruling("promote", memory))["state"] == "active");
    return memory;
  };
  const auto retired = promote("Second");
  promote("Third");
  promote("First");
  CHECK(project.run()["output"].texts() == Names{"First", "Second", "Third"});

  project.act("retire", retired, {"--reason", "wrong"});
  StoreFile(project).tamper(fmt::format(
      "UPDATE memory_entries SET owner = '{}' WHERE title = 'First'", retired["id"].text()));
  CHECK(project.run()["output"].texts() == Names{"Third"});
  project.vm({"reindex"});
  CHECK(project.run()["output"].texts() == Names{"First", "Third"});
}

TEST_CASE("a test mocks a read, and a review sees a new one") {
  const Project project(R"(
    import std.knowledge
    flow main() -> string {
      step all = knowledge.full(source: "policy.md") on refused(why) { return why.message }
      return all.context
    }
    test "both endings" {
      mock knowledge.full = { passages: [], context: "text", result_fingerprint: "", line_count: 1 }
      mock knowledge.full exits refused({ code: "not_found", message: "gone" })
      step first = main()
      step second = main()
      assert first == "text" && second == "gone", "the mocks answer in turn"
    }
  )");
  const auto tested = project.flowc({"test", "main.flow"});
  CAPTURE(tested.out, tested.err);
  CHECK(tested.code == 0);
  project.write("old.flow", R"(flow main() -> string { return "" })");
  CHECK_THAT(project.flowc({"diff", "old.flow", "main.flow"}).out,
             Contains("is a new read: the sources in this store"));
  for (const auto* report : {"manifest", "graph"})
    CHECK_THAT(project.flowc({report, "main.flow"}).out, Contains("knowledge.full"));
}

}  // namespace
}  // namespace flow::test
