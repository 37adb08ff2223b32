// Lists and whole-store jobs, where the store is longer than a page.
#include <random>

#include "tests/postgres/either.h"
#include "tests/support/test.h"
#include "vm/store/location.h"
#include "vm/store/run_list.h"

namespace flow::test {
namespace {

constexpr std::array kOrders{RunOrder::Newest, RunOrder::Oldest, RunOrder::Slowest};

/// An index of runs that have no ledger. Ann has two tokens.
struct Listed {
  explicit Listed(bool is_postgres)
      : store(is_postgres ? sql::open_database(empty_database()) : sql::open_in_memory()) {
    for (const std::string id : {"ann1", "ann2", "bob1"})
      store.add_token({.id = id, .hash = sha256({id}), .name = id.substr(0, 3)});
  }

  void add(std::size_t count, const Names& statuses) {
    const auto one_of = [&](const Names& all) { return all[dice() % all.size()]; };
    Store::Transaction transaction(store, sql::Access::Write);
    while (count-- > 0) {
      RunRow run{.id = fmt::format("run_{:06}{}", rows.size(), one_of({"", "", "-1"})),
                 .flow = one_of({"pay", "pay_all"}),
                 .status = one_of(statuses),
                 .started = 1'000,
                 .token = one_of({"", "ann1", "ann2", "bob1"})};
      if (run.status != "waiting") run.ended = run.started + dice() % 4;
      store.put_run(rows.emplace_back(run));
      store.add_record({.collection = run.flow, .id = "1", .run = run.id, .json = "{}"});
    }
    transaction.commit();
  }

  Names expected(const RunFilter& filter, RunOrder order) const {
    auto all = rows;
    std::erase_if(all, [&](const RunRow& run) {
      return !run.status.starts_with(filter.status) || !run.token.starts_with(filter.owner) ||
             (!filter.flow.empty() && run.flow != filter.flow) ||
             (filter.only_roots && run.id.contains('-'));
    });
    if (order != RunOrder::Oldest) std::ranges::reverse(all);
    if (order == RunOrder::Slowest) std::ranges::stable_sort(all, std::greater(), &RunRow::ended);
    Names ids;
    for (const auto& run : all) ids.push_back(run.id);
    return ids;
  }

  Names walk(const RunFilter& filter, RunOrder order) {
    Names ids;
    for (std::optional<RunPlace> after;;) {
      const auto page = runs_in_order(store, filter, order, after);
      for (const auto& run : page) ids.push_back(run.id);
      if (std::ssize(page) != filter.limit) return ids;
      after = RunPlace::of(page.back());
    }
  }

  /// SQLite's instructions, or the rows and index entries that PostgreSQL has read.
  std::int64_t work_of(const std::function<void()>& job) {
    const Store::Transaction counted(store, sql::Access::Read);
    const auto* so_far =
        store.database().dialect() == sql::Dialect::Sqlite
            ? "SELECT sum(nstep) FROM sqlite_stmt WHERE NOT busy"
            : "SELECT CAST(sum(pg_stat_get_xact_tuples_returned(oid)) AS BIGINT) FROM pg_class "
              "WHERE relname SIMILAR TO '(runs|records)%'";
    const auto before = store.database().integer(so_far);
    job();
    return store.database().integer(so_far) - before;
  }

  Store store;
  std::vector<RunRow> rows;
  std::mt19937 dice{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
};

std::vector<RunFilter> every_filter() {
  std::vector<RunFilter> all;
  for (const auto* status : {"", "completed", "failed", "waiting"}) {
    for (const auto* flow : {"", "pay", "unknown"}) {
      for (const auto* owner : {"", "ann"}) {
        for (const bool only_roots : {false, true})
          all.push_back({.status = status,
                         .flow = flow,
                         .only_roots = only_roots,
                         .limit = 7,
                         .owner = owner});
      }
    }
  }
  return all;
}

}  // namespace

TEST_CASE("pages of runs have each run once, under every filter and in every order") {
  Listed listed(GENERATE(false, true));
  listed.add(120, {"completed", "failed", "waiting"});
  for (const auto& filter : every_filter()) {
    for (const auto order : kOrders) {
      CAPTURE(filter.status, filter.flow, filter.owner, filter.only_roots, order);
      CHECK(listed.walk(filter, order) == listed.expected(filter, order));
    }
  }
}

TEST_CASE("a first page, and the list of collections, cost no more when there are more runs") {
  Listed listed(GENERATE(false, true));
  const std::string most = GENERATE("completed", "waiting");
  const auto costs = [&] {
    std::vector all{
        listed.work_of([&] { CHECK(listed.store.collections() == Names{"pay", "pay_all"}); })};
    for (const auto& filter : every_filter()) {
      for (const auto order : kOrders)
        all.push_back(listed.work_of([&] { runs_in_order(listed.store, filter, order, {}); }));
    }
    return all;
  };
  listed.add(120, {"completed", "failed", "waiting"});
  listed.add(500, {most});
  const auto small = costs();
  listed.add(10'000, {most});
  const auto large = costs();
  for (std::size_t at = 0; at < small.size(); ++at) {
    CAPTURE(at, most);
    CHECK(large[at] < 3 * small[at]);
  }
}

TEST_CASE("commands go through a store of several pages, and show a person the first 50") {
  const Either project(GENERATE(false, true));
  // With this run before them, a page of ids ends between a root and its child.
  project.vm({"run", "main.flow", "part", "--input", "text: alone"});
  Names texts{"alone"};
  while (texts.size() < 1'002) texts.push_back(fmt::format("row {}", texts.size()));
  project.write("rows.csv", "text\n" + join(Names(texts.begin() + 1, texts.end()), "\n"));
  REQUIRE(project.flowvm({"batch", "main.flow", "main", "--table", "rows.csv"}).code == 3);

  const auto runs = column(project.vm({"runs"}), "run");
  CHECK(std::set(runs.begin(), runs.end()).size() == 2'003);
  CHECK(column(project.vm({"runs", "--limit", "1001"}), "run") ==
        Names(runs.begin(), runs.begin() + 1'001));
  CHECK(sorted(project.notes()) == sorted(texts));
  CHECK(project.vm({"approvals"}).items().size() == 1'001);
  CHECK(project.vm({"approvals", "--limit", "2"}).items().size() == 2);
  for (auto command : {Names{"runs"}, Names{"records", "notes"}, Names{"approvals"}}) {
    const auto shown = project.flowvm(command).out;
    CHECK(shown.ends_with("--limit shows more.\n"));
    command.insert(command.end(), {"--limit", "50"});
    CHECK(project.flowvm(command).out == shown);
    command.back() = "3000";
    CHECK_FALSE(project.flowvm(command).out.contains("--limit"));
  }

  CHECK(project.vm({"reindex"})["runs"] == 2'003);
  const auto times = column(project.vm({"records", "notes"}), "_time");
  CHECK(times.size() == texts.size());
  CHECK(std::ranges::is_sorted(times));
  const auto report = project.vm({"verify"});
  CHECK(report["verified"] == true);
  CHECK(report["runs"] == 2'003);
}

}  // namespace flow::test
