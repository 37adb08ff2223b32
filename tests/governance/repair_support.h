// What the tests of repair, and its ablations, set up alike.
#pragma once

#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

/// It writes one note, and is then blocked by its own definition.
inline constexpr std::string_view kDisabledWrite = R"(
  write action file(text: string) via store {
    collection: "notes",
    write_enabled: false, // off until launch
  }
  flow main(text: string) {
    step first = jot(text: "before")
    step filed = file(text: text) approve(by: "editor")
  }
  contract done for main { promise "it was filed" by receipt at filed }
)";

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const auto at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

inline void edit(const Sandbox& box, const std::string& file, std::string_view from,
                 std::string_view to) {
  box.write(file, replaced(box.read(file), from, to));
}

inline Value blocked_run(const Project& project) {
  const auto run = project.approve(project.run(R"({"text": "hello"})"));
  REQUIRE(run["status"] == "blocked");
  return run;
}

/// The arguments that apply or reject a proposal.
inline Names deciding(std::string verb, const Value& repair) {
  return {"repair",
          std::move(verb),
          repair["id"].text(),
          "--fingerprint",
          repair["proposal"]["fingerprint"].text(),
          "--reason",
          "ready to launch"};
}

/// The arguments that have the run explained by a flow that cites this one event.
inline Names explaining(const Sandbox& box, const Value& run, const std::string& citation) {
  box.write("adviser.flow", fmt::format(R"(
    flow explain(evidence: string) -> {{ summary: string, confidence: number, citations: [string] }} {{
      return {{ summary: "It is switched off.", confidence: 0.5, citations: ["{}"] }}
    }})",
                                        citation));
  return {"repair", "diagnose", run["run"].text(), "--with", "adviser.flow"};
}

}  // namespace flow::test
