// An imported recording, run in Chromium against the demo portal.
#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

// Steps that Chrome's Recorder made on that portal, less their repeated selectors.
constexpr std::string_view kRecording = R"({"title": "Recording", "steps": [
  {"type": "setViewport", "width": 1280, "height": 720},
  {"type": "navigate", "url": "http://127.0.0.1:8090/vendors", "assertedEvents": [{"type": "navigation"}]},
  {"type": "click", "selectors": [["aria/Create vendor"], ["a"], ["text/Create vendor"]],
   "offsetX": 57, "offsetY": 8.5625, "assertedEvents": [{"type": "navigation"}]},
  {"type": "click", "selectors": [["aria/Company name"], ["#company_name"]], "offsetX": 176, "offsetY": 20},
  {"type": "change", "value": "Zebra Works", "selectors": [["aria/Company name"], ["#company_name"]]},
  {"type": "keyDown", "key": "Tab"},
  {"type": "keyUp", "key": "Tab"},
  {"type": "change", "value": "Germany", "selectors": [["aria/Country"], ["#country"]]},
  {"type": "keyDown", "key": "Tab"},
  {"type": "keyUp", "key": "Tab"},
  {"type": "change", "value": "DE 77", "selectors": [["aria/Tax ID"], ["#tax_id"]]},
  {"type": "click", "selectors": [["aria/Risk level"], ["#risk_level"]], "offsetX": 176, "offsetY": 17},
  {"type": "change", "value": "low", "selectors": [["aria/Risk level"], ["#risk_level"]]},
  {"type": "keyUp", "key": "Enter"},
  {"type": "click", "selectors": [["aria/Submit"], ["button"], ["text/Submit"]],
   "offsetX": 50, "offsetY": 21.25, "assertedEvents": [{"type": "navigation"}]}]})";

constexpr std::string_view kListing = R"(
  type Vendor = { company_name: string, country: string, tax_id: string, risk_level: string }
  read action list() -> [Vendor] via http { connection: "portal", get: "/api/vendors" }
  flow main() -> [Vendor] {
    step all = list()
    return all
  })";

}  // namespace

TEST_CASE("an imported recording enters another vendor, once it is approved") {
  const Project project(kListing);
  const Process portal({{"node", in_checkout("examples/portal/server.mjs"), "--port", "0"}, "."});
  wait_until([&] { return portal.output_so_far().ends_with('\n'); });
  project.write("flow.yaml", fmt::format("connections: {{ portal: {{ base_url: \"{}\" }} }}",
                                         trim(portal.output_so_far())));
  project.write("vendor.json", kRecording);
  const auto imported = project.flowc({"import", "vendor.json", "-o", "vendor.flow", "--role",
                                       "8=combobox", "--role", "13=combobox"});
  REQUIRE(imported.code == 0);

  const auto vendor = json(
      R"({"company_name": "<b>O'Neil & \"Co\"", "country": "France", "tax_id": "00123", "risk_level": "high"})");
  const auto run = project.vm({"run", "vendor.flow", "--input", to_json(vendor)});
  INFO(to_json(run));
  REQUIRE(run["status"] == "waiting");
  CHECK(project.run()["output"] == json("[]"));
  CHECK(project.approve(run)["status"] == "completed");
  CHECK(project.run()["output"] == Value(List{vendor}));
}

}  // namespace flow::test
