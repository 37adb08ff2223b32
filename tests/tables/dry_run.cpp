#include "tests/tables/dry_run.h"

namespace flow::test {

DryRun::DryRun(std::string_view parameters) {
  write("main.flow", fmt::format("flow main({}) -> int {{ return 1 }}", parameters));
}

Finished DryRun::on(const std::string& file, std::string_view input, const Names& options) const {
  Names arguments{
      program_path("flowvm"), "batch", "main.flow", "--table", file, "--dry-run", "--json"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return Process({arguments, path(), environment, std::string(input)}).wait();
}

Finished DryRun::on_file(const std::string& file, const Names& options) const {
  return on(file, "", options);
}

Value DryRun::report(std::string_view table, const Names& options) const {
  const auto finished = on("-", table, options);
  INFO(finished.out << finished.err);
  auto report = finished.json();
  REQUIRE(report["records"] == Value(report["rows"].items().size()));
  return report;
}

Value DryRun::rows(std::string_view table, const Names& options) const {
  const auto all = report(table, options);
  List rows;
  for (const auto& row : all["rows"].items()) {
    rows.push_back(row["ready"].is_true() ? row["input"]
                                          : row["problems"].items().at(0)["message"]);
  }
  return rows;
}

std::string DryRun::refusal(std::string_view table, const Names& options) const {
  const auto finished = on("-", table, options);
  INFO(finished.out << finished.err);
  const auto error = finished.json()["error"];
  REQUIRE(error["code"] == "invalid_input");
  return error["message"].text();
}

}  // namespace flow::test
