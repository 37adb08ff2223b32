// The scripts, in the real shells.
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

// Types each argument after the shell's name into that shell, on a terminal, with a tab at its end.
// The programs are functions there, which note the line as it was completed.
constexpr std::string_view kTypist = R"(
zmodload zsh/zpty
[[ $1 == zsh ]] && start='zsh -f -i' || start='bash --norc -i'
zpty shell $start
[[ $1 == zsh ]] && zpty -w shell 'autoload compinit; compinit -D -u'
zpty -w shell 'source ./script; flowc() { echo "${@: -1}" >> noted; }; flowvm() { flowc "$@"; }'
for line in "${@:2}"; zpty -w shell "$line"$'\t'
zpty -w shell exit
while zpty -r shell ignored; do :; done
cat noted
)";

constexpr std::string_view kFish = R"(
source ./script
for line in $argv[2..-1]
  complete -C $line | cut -f 1
end
)";

}  // namespace

TEST_CASE("commands, options, choices and files are completed") {
  const std::string shell = GENERATE("bash", "zsh", "fish");
  const Sandbox box;
  box.write("script",
            box.flowc({"completions", shell}).out + box.flowvm({"completions", shell}).out);
  box.write("refund.flow", "");
  box.write("driver", shell == "fish" ? kFish : kTypist);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"flowc expl", "explain"},
      {"flowc fmt a.flow --ch", "--check"},
      {"flowc check --format sa", "sarif"},
      {"flowc check ref", "refund.flow"},
      {"flowc completions z", "zsh"},
      {"flowvm --store ref", "refund.flow"},
      {"flowvm --store s.db token rev", "revoke"},
      {"flowvm token create --ro", "--role"},
      {"flowvm token list --sto", "--store"}};
  Names arguments{shell == "fish" ? "fish" : "zsh", "driver", shell};
  std::string expected;
  for (const auto& [typed, completed] : cases) {
    arguments.push_back(typed);
    expected += completed + "\n";
  }
  const auto result =
      Process({arguments, box.path(), {"HOME=" + box.path().string(), "TERM=vt100"}}).wait();
  INFO(shell << "\n" << result.err);
  CHECK(result.out == expected);
}

TEST_CASE("an unknown shell is refused") {
  CHECK(Sandbox().flowc({"completions", "csh"}).code == 2);
}

}  // namespace flow::test
