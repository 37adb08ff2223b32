#include "vm/flowvm/batch_output.h"

#include <unistd.h>

#include <filesystem>

#include "vm/base/file.h"
#include "vm/base/json.h"
#include "vm/base/pattern.h"
#include "vm/flowvm/printing.h"
#include "vm/operations/batch.h"

namespace flow::flowvm {
namespace {

// Spreadsheets need the mark to read the file as UTF-8.
constexpr std::string_view kResultsHeader = "\xEF\xBB\xBFrow,status,run,outcome,output,problem";

std::string describe_problems(const Value& problems) {
  Names each;
  for (const auto& problem : problems.items()) {
    const auto& column = problem["column"].is_null() ? problem["parameter"] : problem["column"];
    each.push_back((column.is_null() ? "" : to_text(column) + ": ") + problem["message"].text());
  }
  return join(each, " | ");
}

/// A spreadsheet that splits at semicolons or tabs passes over our quotes, so a cell can begin
/// after any of those too.
std::string inert_cell(std::string_view text) {
  constexpr std::string_view kSplits = ";\t\r\n";
  static const auto kFormula = or_fail(Pattern::compile(R"(^[\s\pZ\pC"]*[=+\-@＝＋－＠])"));
  std::string cell = "\"";
  bool may_begin = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool leads_with_split = at == 0 && kSplits.contains(text[0]);
    if (leads_with_split ||
        (may_begin && kFormula.found_in(text.substr(at, text.find_first_of(kSplits, at) - at))))
      cell += '\'';
    cell.append(text[at] == '"' ? 2 : 1, text[at]);
    may_begin = kSplits.contains(text[at]);
  }
  return cell + '"';
}

bool holds_other_than_results(const std::string& path) {
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown)) return false;
  std::string first_line;
  std::getline(std::ifstream(path), first_line);
  return std::filesystem::file_size(path) > 0 && trim(first_line) != kResultsHeader;
}

void print_mapping(const Value& summary) {
  Names unmapped;
  for (const auto& each : summary["mapping"].items()) {
    if (each["parameter"].is_null())
      unmapped.push_back(printable(shorten(to_text(each["column"]))));
  }
  cli::print_line(
      fmt::format("{} of {} ready; {} of {} mapped.", summary["ready"].integer(),
                  counted(static_cast<std::size_t>(summary["records"].integer()), "record"),
                  summary["mapped"].integer(),
                  counted(static_cast<std::size_t>(summary["columns"].integer()), "column")));
  if (!unmapped.empty())
    cli::print_line("The flow never sees " + shorten(quote_list(unmapped), 400) + ".");
}

void print_dry_run_table(Table& table) {
  constexpr std::size_t kReadyShown = 20;
  constexpr std::size_t kRefusedShown = 100;
  constexpr std::size_t kInputShown = 140;
  const auto style = cli::output_style();
  std::vector<Names> rows{{"ROW", "STATE", "INPUT, OR WHAT IS WRONG"}};
  std::size_t ready = 0;
  std::size_t refused = 0;
  while (const auto row = table.next()) {
    if (row->ready() && ready++ < kReadyShown)
      rows.push_back(
          {std::to_string(row->row), style.green("ready"), preview(row->input, kInputShown)});
    if (!row->ready() && refused++ < kRefusedShown)
      rows.push_back({std::to_string(row->row), style.red("refused"),
                      printable(describe_problems(row->problems))});
  }
  if (rows.size() > 1) cli::print_table(rows);
  if (ready > kReadyShown || refused > kRefusedShown)
    cli::print_line("These are the first of each; --json has all.");
  print_mapping(to_value(table.summary()));
}

}  // namespace

TableSummary print_dry_run(Table& table, bool json) {
  if (!json) {
    print_dry_run_table(table);
    return table.summary();
  }
  while (table.next()) continue;
  auto summary = table.summary();
  cli::print(fmt::format(
      R"({{"records":{},"ready":{},"columns":{},"mapped":{},"mapping":{},"rows":[)",
      summary.records, summary.ready, summary.columns, summary.mapped, to_json(summary.mapping)));
  table.rewind();
  for (const auto* separator = "\n"; const auto row = table.next(); separator = ",\n")
    cli::print(separator + to_json(to_value(*row)));
  cli::print("]}\n");
  return summary;
}

void print_batch(const Value& summary) {
  print_mapping(summary);
  Names counts;
  for (const auto& [status, count] : summary["statuses"].fields())
    counts.push_back(fmt::format("{} {}", count.integer(), coloured_status(status)));
  if (!counts.empty())
    cli::print_line(join(counts, ", ") + ". Each row's result is in " + summary["results"].text() +
                    ".");
  if (const auto earlier = summary["earlier"].integer(); earlier > 0) {
    cli::print_line(
        fmt::format("{} had a run already, and got no second one. To run them anew, name this "
                    "batch with --key.",
                    counted(static_cast<std::size_t>(earlier), "row")));
  }
  if (!summary["statuses"]["waiting"].is_null())
    cli::print_line(
        "`flowvm approvals` lists what waits for a person. This command again updates the "
        "results.");
  if (!summary["error"].is_null()) cli::print_error(to_error(summary["error"]), false);
}

ResultsFile::ResultsFile(std::string path) : path_(std::move(path)) {
  if (holds_other_than_results(path_))
    fail("file_error",
         "{} exists, and holds something other than results; name another file with --results",
         path_);
  or_fail(write_private_file(path_, std::string(kResultsHeader) + "\r\n"));
  file_.open(path_, std::ios::app);
}

void ResultsFile::add(const Value& result) {
  const auto& error = result["error"];
  const auto problem = error.is_null() ? describe_problems(result["problems"])
                                       : error["code"].text() + ": " + error["message"].text();
  file_ << fmt::format("{},{},{},{},{},{}\r\n", result["row"].integer(), result["status"].text(),
                       result["run"].text(), inert_cell(result["outcome"].text()),
                       inert_cell(result["output"].is_null() ? "" : to_text(result["output"])),
                       inert_cell(problem));
}

void ResultsFile::finish() {
  if (!file_.flush())
    fail("run_interrupted",
         "cannot write {}; the runs are on record, and this command again writes it anew", path_);
}

ProgressBar::ProgressBar(Table& table, bool wanted) {
  if (!wanted || isatty(STDERR_FILENO) == 0) return;
  while (table.next()) ++total_;
  table.rewind();
}

void ProgressBar::advance() {
  constexpr std::int64_t kWidth = 30;
  constexpr std::chrono::milliseconds kBetweenDraws{100};
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (total_ == 0 || now < next_draw_) return;
  next_draw_ = now + kBetweenDraws;
  const auto filled = static_cast<std::size_t>(kWidth * std::min(done_, total_) / total_);
  cli::print_aside(
      fmt::format("\r[{:<{}}] {}/{}", std::string(filled, '#'), kWidth, done_, total_));
}

void ProgressBar::clear() const {
  if (total_ > 0) cli::print_aside("\r\x1b[K");
}

}  // namespace flow::flowvm
