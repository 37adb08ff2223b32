// The council under flows/, its demo, and the drafts of it that `flowc init` makes.
#include "tests/models/agent_project.h"

namespace flow::test {
namespace {

Finished demo(const Sandbox& box, Names environment = {}) {
  environment.insert(environment.begin(),
                     {"env", fmt::format("PATH={}:/usr/bin:/bin", program_path(""))});
  environment.insert(environment.end(), {in_checkout("flows/policy_council/demo.sh"), "."});
  return Process({environment, box.path()}).wait();
}

const std::string kAgreed = R"({"agree": true, "reason": "fine"})";

}  // namespace

TEST_CASE("the demo's second run, on the same bundle, carries the memory of its first") {
  const Sandbox box;
  const auto shown = demo(box);
  INFO(shown.out << shown.err);
  REQUIRE(shown.code == 0);
  CHECK_THAT(shown.out, Contains("the members are rules") && Contains("There is no terminal") &&
                            Contains("verified 4 runs"));
  const auto records = box.vm({"records", "decisions"}).items();
  REQUIRE(records.size() == 2);
  CHECK(records[0]["memories"] == List());
  CHECK(records[0]["dissent"] == List());
  CHECK(records[1]["memories"].texts() == column(box.vm({"memory", "list"}), "id"));
  CHECK_THAT(to_json(records[1]["dissent"]),
             Contains("precedent: The last database migration took four hours"));
  CHECK_THAT(to_json(records[1]["citations"]), Contains("handbook.md:L"));
  const auto fingerprints = column(box.vm({"runs", "--roots"}), "fingerprint");
  CHECK(fingerprints.at(0) == fingerprints.at(1));
  CHECK(demo(box).code == 0);
}

TEST_CASE("with a model, the demo's members are agents, and it says so") {
  const MockProvider model(ModelApi::Chat, {says(kAgreed)});
  const Sandbox box;
  box.write(".flow-demo", "");
  box.write("flow.yaml", model.config());
  const auto shown = demo(box, {"FLOW_MODEL=mock/small", kMockKeyVariable});
  INFO(shown.out << shown.err);
  REQUIRE(shown.code == 0);
  CHECK_THAT(shown.out, Contains("The members are agents, on mock/small"));
  const auto requests = model.requests();
  REQUIRE(requests.size() == 6);
  CHECK_THAT(requests.front().body,
             Contains("backup from the same day") && !Contains("four hours"));
  CHECK_THAT(requests.back().body, Contains("four hours"));
}

TEST_CASE("the demo leaves a folder alone that has files of its own") {
  const Sandbox box;
  box.write("main.flow", "mine");
  CHECK(demo(box).code == 2);
  CHECK(box.read("main.flow") == "mine");
}

TEST_CASE("a draft reads only the source that it was made for, whatever that is called") {
  const Sandbox box;
  const std::string name = "our \"${rules}\".md";
  box.write(name, "Ships leave on Monday.\n");
  box.write("other.md", "Ships ships ships leave.\n");
  REQUIRE(box.flowc({"init", "--source", name}).code == 0);
  CHECK(box.flowc({"fmt", "--check", "."}).code == 0);
  CHECK(box.flowc({"test", "."}).code == 0);
  const Names ask{"run", "main.flow", "--input", "question: When do ships leave?"};
  CHECK_THAT(box.vm(ask)["error"]["message"].text(), Contains("rules"));
  box.vm({"knowledge", "add", name, "other.md"});
  CHECK(box.vm(ask)["waiting"].items().at(0)["arguments"]["citations"] == List{name + ":L1-L1"});
}

TEST_CASE("a drafted boardroom has the members that were asked for") {
  const MockProvider model(ModelApi::Responses, {says(kAgreed)});
  const Sandbox box;
  box.write("flow.yaml", model.config());
  REQUIRE(box.flowc({"init", "--model", "mock/small", "--member", "legal: \"${risks}\"", "--member",
                     "money: cost"})
              .code == 0);
  CHECK(box.flowc({"test", "."}).code == 0);
  const auto run = box.vm({"run", "main.flow", "--input", "@input.yaml"}, {kMockKeyVariable});
  CHECK(column(run["output"]["members"], "name") == Names{"legal", "money"});
  CHECK(model.refusals().empty());
}

TEST_CASE("a draft that would not compile is not written") {
  const Sandbox box;
  const auto options =
      GENERATE(Names{"--model", "nameless"}, Names{"--member", "a: b"}, Names{"--source", "notes/"},
               Names{"--source", "."}, Names{"--model", "a/b", "--member", "alone: b"},
               Names{"--model", "a/b", "--member", "two words: b", "--member", "c: d"});
  Names arguments{"init"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  CHECK(box.flowc(arguments).code != 0);
  CHECK(std::filesystem::is_empty(box.path()));
}

}  // namespace flow::test
