#include "tests/docs/session.h"

#include <regex>

#include "tests/models/mock/mock_provider.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

using Rewrites = std::vector<std::pair<std::string, std::string>>;

std::string rewritten(std::string text, const Rewrites& rewrites) {
  for (const auto& [pattern, replacement] : rewrites)
    text = std::regex_replace(text, std::regex(pattern), replacement);
  return text;
}

/// Fills in what a reader would, and turns each address to a server of the test. See scenes.sh.
std::string as_typed(const std::string& commands) {
  auto typed = rewritten(commands, {{R"(\b(RUN|ID|HASH)\b)", "$$($1)"},
                                    {R"(run_\w{20})", "$$(RUN)"},
                                    {R"(flowvm serve(.*) &)", "serve$1 & await_server"},
                                    {R"(http://127\.0\.0\.1:8080)", "$$SERVER"},
                                    {R"(https://flows\.example\.com)", "$$SERVER"},
                                    {R"(http://localhost:4318)", "$$STAND_IN"}});
  REQUIRE_THAT(typed, !Contains("://") && !Contains("flowvm serve"));
  return typed;
}

std::string without_what_varies(const std::string& output) {
  return rewritten(std::string(trim(output)) + "\n", {{R"(run_\w{20})", "RUN"},
                                                      {R"(\d{4}-\d\d-\d\d[ T][\d:.]+)", "TIME"},
                                                      {R"((<|\d+m )?\b\d[\d.]*m?s\b)", "DURATION"},
                                                      {R"(\b[0-9a-f]{12,}\b)", "HASH"}});
}

/// A line of three dots in `shown` stands for any lines.
bool fits(std::string_view printed, std::string_view shown) {
  const auto parts = split(shown, "...\n");
  if (parts.size() == 1) return printed == shown;
  if (!printed.starts_with(parts.front()) || !printed.ends_with(parts.back())) return false;
  for (const auto part : parts) {
    const auto at = printed.find(part);
    if (at == std::string_view::npos) return false;
    printed.remove_prefix(at + part.size());
  }
  return true;
}

struct Exchange {
  std::string command;
  std::string shown;
};

std::vector<Exchange> exchanges_in(const std::string& console) {
  REQUIRE(console.starts_with("$ "));
  std::vector<Exchange> exchanges;
  for (const auto line : split_lines(console)) {
    if (line.starts_with("$ ")) {
      exchanges.push_back({fmt::format("{}\n", line.substr(2)), ""});
      continue;
    }
    auto& [command, shown] = exchanges.back();
    (command.ends_with("\\\n") ? command : shown).append(line).push_back('\n');
  }
  return exchanges;
}

class Session {
 public:
  explicit Session(const Page& page)
      : script_(fmt::format("source \"$CHECKOUT/tests/docs/scenes.sh\"\nset_scene {}\n",
                            page.file.lexically_normal().string())) {
    for (const auto& block : page.blocks) add(block);
    script_ += "exit 0\n";
  }

  void run() const {
    const auto finished =
        Process({{"timeout", "120", "bash", "-c", script_},
                 folder_.path(),
                 {"CHECKOUT=" + in_checkout(".").string(), "BIN=" + program_path(""),
                  "STAGE=" + stage_.path().string(), "STAND_IN=" + model_.url(), kMockKeyVariable}})
            .wait();
    {
      INFO(finished.err);
      REQUIRE(finished.code == 0);
    }
    const Rewrites reader{{fmt::format(R"(\bby {}\b)", trim(stage_.read("user"))), "by you"}};
    for (std::size_t i = 0; i < exchanges_.size(); ++i) {
      const auto& [command, shown] = exchanges_[i];
      const auto printed = rewritten(stage_.read(fmt::format("printed{}", i)), reader);
      INFO("$ " << command << printed << "\nThe page shows:\n" << shown);
      CHECK(fits(without_what_varies(printed), without_what_varies(shown)));
    }
  }

 private:
  void add(const CodeBlock& block) {
    if (block.name.contains('.')) {
      script_ += fmt::format("cat > {} <<'END_OF_BLOCK'\n{}END_OF_BLOCK\n", block.name, block.text);
    } else if (block.kind == "sh") {
      script_ += as_typed(block.text);
    } else if (block.kind == "console") {
      for (auto& exchange : exchanges_in(block.text)) {
        script_ += fmt::format("{{\n{}}} > \"$STAGE/printed{}\" 2>&1 || true\n",
                               as_typed(exchange.command), exchanges_.size());
        exchanges_.push_back(std::move(exchange));
      }
    }
  }

  std::string script_;
  std::vector<Exchange> exchanges_;
  Sandbox folder_;
  Sandbox stage_;  // The test's own files, which the reader's folder should not have.
  MockProvider model_{ModelApi::Chat,
                      [this](const Received&) { return says(stage_.read("answer")); }};
};

}  // namespace

void follow(const Page& page) { Session(page).run(); }

}  // namespace flow::test
