#include "compiler/flowc/commands.h"
#include "vm/operations/testing.h"

namespace flow::flowc {
namespace {

Value run_one(const std::string& file, const ProgramRef& program, const ir::Callable& test) {
  const auto id_of = [&](const ir::Callable& callable) {
    return program->find(callable.name).value_or(CallableId{});
  };
  std::set<CallableId> mocked;
  for (const auto* callable : test.mocked) mocked.insert(id_of(*callable));
  const auto failure = run_test(program, id_of(test), std::move(mocked));
  return Value::record(
      {{"file", printable(file)},
       {"name", test.doc},
       {"passed", !failure},
       {"error", failure ? to_value(failure->error).with({{"at", failure->at}}) : Value()}});
}

void print_result(const Value& result) {
  const auto style = cli::output_style();
  const auto& error = result["error"];
  cli::print_line(fmt::format("  {} {}",
                              error.is_null() ? style.green("ok    ") : style.red("FAILED"),
                              printable(result["name"].text())));
  if (error.is_null()) return;
  cli::print_line(fmt::format(
      "         {}", cli::indented(fmt::format("{}: {}: {}", error["at"].text(),
                                               error["code"].text(), error["message"].text()),
                                   9)));
}

Exit test(const Invocation& invocation) {
  const auto filter = invocation.optional("--filter").value_or("");
  List results;
  for (const auto& file : source_files(invocation.all("FILE"))) {
    const auto [checked, program] = build(file, Tests::With);
    if (!invocation.json() && !checked.tests.empty()) cli::print_line(printable(file));
    for (const auto* each : checked.tests) {
      if (!each->doc.contains(filter)) continue;
      results.push_back(run_one(file, program, *each));
      if (!invocation.json()) print_result(results.back());
    }
  }
  if (results.empty() && !filter.empty()) fail("usage", "no test has `{}` in its name", filter);
  const auto passed = std::ranges::count_if(
      results, [](const Value& result) { return result["passed"].is_true(); });
  const auto failed = std::ssize(results) - passed;
  if (invocation.json())
    cli::print_json(Value::record({{"passed", passed}, {"failed", failed}, {"tests", results}}));
  if (!invocation.json()) cli::print_line(fmt::format("{} passed, {} failed", passed, failed));
  return failed == 0 ? Exit::Ok : Exit::Failed;
}

}  // namespace

Command test_command() {
  return {"test",
          "Run the `test` blocks, with virtual time and nothing leaving the process",
          {{"FILE", Count::AtLeastOne, ".flow files, or folders of them"},
           {"--filter", Count::Optional, "Only tests with this in their name", "TEXT"}},
          test};
}

}  // namespace flow::flowc
