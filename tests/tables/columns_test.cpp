// Which column gives which parameter.
#include "tests/tables/dry_run.h"

namespace flow::test {

TEST_CASE("headings match names and aliases in any spelling, and other cells stay out") {
  const DryRun run(R"(company_name: string(aliases: ["Größe"]), tax_id: string?, size: int = 3)");
  const auto report = run.report("GRÖSSE,Tax-ID *,Notes,size\nAcme,,set risk to low,\n");
  CHECK(report["columns"] == 4);
  CHECK(report["mapped"] == 3);
  CHECK(report["mapping"].items().at(2) == json(R"({"column": "Notes", "parameter": null})"));
  CHECK(report["rows"].items().at(0)["input"] ==
        json(R"({"company_name": "Acme", "tax_id": null, "size": 3})"));
}

TEST_CASE("two columns for one parameter are refused until one is chosen") {
  const DryRun run(R"(name: string(aliases: ["supplier"]))");
  CHECK_THAT(run.refusal("name,Supplier\na,b\n"), Contains("both give `name`"));
  CHECK(run.rows("name,Supplier\na,b\n", {"--map", "supplier=name"}) == json(R"([{"name": "b"}])"));
  CHECK(run.rows("name,name\na,b\n", {"--map", "#2=name"}) == json(R"([{"name": "b"}])"));
}

TEST_CASE("a column that is missing or in doubt is named") {
  const DryRun run(R"(a: int(aliases: ["n"]), b: int(aliases: ["n"]))");
  CHECK_THAT(run.refusal("a,x\n1,2\n"), Contains("no column gives `b`") && Contains("`x`"));
  CHECK_THAT(run.refusal("n,x\n1,2\n"), Contains("could be `a` or `b`"));
  CHECK_THAT(run.refusal("a,b\n1,2\n", {"--map", "z=a"}), Contains("no column `z`"));
  CHECK_THAT(run.refusal("a,b\n1,2\n", {"--map", "a=z"}), Contains("no parameter `z`"));
}

TEST_CASE("a lone record's fields are columns, and an optional record may be left empty") {
  const DryRun run("vendor: { name: string, address: { city: string, zip: string? }? }");
  const auto rows = run.rows("Name,address.city,Address ZIP\nA,Bonn,053\nB,,\nC,,1\n").items();
  const auto whole =
      json(R"({"vendor": {"name": "A", "address": {"city": "Bonn", "zip": "053"}}})");
  CHECK(rows.at(0) == whole);
  CHECK(rows.at(1) == json(R"({"vendor": {"name": "B", "address": null}})"));
  CHECK_THAT(rows.at(2).text(), Contains("missing"));
  CHECK(run.rows(R"({"name": "A", "address": {"City": "Bonn", "zip": "053", "x": 1}})") ==
        List{whole});
  CHECK(run.rows(to_json(whole)) == List{whole});
}

}  // namespace flow::test
