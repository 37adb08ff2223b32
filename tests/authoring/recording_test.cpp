// `flowc import RECORDING.json`, on steps shaped as Chrome's Recorder writes them.
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

/// An element with an id, whose selectors show neither its tag nor its role.
Value by_id(const std::string& name, const std::string& id) {
  return List{Names{"aria/" + name}, Names{"#" + id}, Names{"xpath///*[@id=\"" + id + "\"]"},
              Names{"pierce/#" + id}};
}

Value by_tag(const std::string& name, const std::string& tag) {
  return List{Names{"aria/" + name}, Names{"main > " + tag}, Names{"xpath//html/body/main/" + tag}};
}

Value click(const Value& selectors) {
  return Value::record({{"type", "click"},
                        {"target", "main"},
                        {"selectors", selectors},
                        {"offsetX", 40},
                        {"offsetY", 9}});
}

Value change(const Value& selectors, const std::string& value) {
  return Value::record({{"type", "change"}, {"selectors", selectors}, {"value", value}});
}

Value key(const std::string& name) { return Value::record({{"type", "keyDown"}, {"key", name}}); }
Value navigate(const std::string& url) {
  return Value::record({{"type", "navigate"}, {"url", url}});
}
Value leaving(const Value& step) {
  return step.with({{"assertedEvents", json(R"([{"type": "navigation"}])")}});
}

Value start() { return navigate("https://portal.example/vendors"); }
Value save() { return leaving(click(by_tag("Save", "button"))); }

class Recorded : public Sandbox {
 public:
  explicit Recorded(const List& steps) {
    write("New vendor.json", to_json(Value::record({{"title", "Recording"}, {"steps", steps}})));
  }

  [[nodiscard]] Finished import_with(Names options = {}) const {
    options.insert(options.begin(), {"import", "New vendor.json"});
    return flowc(options);
  }

  /// The source, which must compile and be formatted.
  [[nodiscard]] std::string source(const Names& options = {}) const {
    const auto imported = import_with(options);
    INFO(imported.err);
    REQUIRE(imported.code == 0);
    write("out.flow", imported.out);
    CHECK(flowc({"check", "out.flow"}).code == 0);
    CHECK(flowc({"fmt", "--check", "out.flow"}).code == 0);
    return imported.out;
  }

  /// Each move, one a line.
  [[nodiscard]] Names moves(const Names& options = {}) const {
    Names found;
    for (const auto text = source(options); const auto line : split_lines(text)) {
      if (line.starts_with("    browser.")) found.emplace_back(line.substr(12));
    }
    return found;
  }
};

}  // namespace

TEST_CASE("a recording becomes the moves that matter, and its values become parameters") {
  const auto company = by_id("Company name *", "company");
  const auto terms = json(R"([["aria/I agree"], ["input[type='checkbox']"]])");
  const Recorded box(
      {json(R"({"type": "setViewport", "width": 900, "height": 700})"),
       navigate("chrome://new-tab-page/"),
       navigate("https://portal.example/vendors?view=all"),
       leaving(click(by_tag("Create vendor", "a"))),
       click(company),
       key("Shift"),
       change(company, "Z"),
       json(R"({"type": "keyUp", "key": "Z"})"),
       change(company, "Zebra Wroks"),
       key("ArrowLeft"),
       key("Tab"),
       click(by_tag("Country", "select")),
       change(by_tag("Country", "select"), "Narnia"),
       change(company, "Zebra Works"),
       change(by_tag("Notes", "textarea"), "pays late").with({{"frame", List{0}}}),
       json(R"({"type": "scroll", "y": 300})"),
       click(json(R"([["form > label"], ["text/I agree"]])")),
       click(terms),
       click(json(R"(["aria/Express[role=\"radio\"]"])")),
       leaving(click(json(R"([["aria/Save", "aria/[role=\"generic\"]"], ["button > span"]])"))),
       Value::record({{"type", "waitForElement"}, {"selectors", by_tag("Saved", "h1")}})});
  CHECK(
      box.moves() ==
      Names{
          R"(open(path: "/vendors?view=all"),)",
          R"(click(role: "link", names: ["Create vendor"]),)",
          R"(fill(role: "textbox", names: ["Company name *"], value: company_name), // The role is a guess.)",
          R"(select(role: "combobox", names: ["Country"], value: country),)",
          R"(fill(role: "textbox", names: ["Notes"], value: notes),)",
          R"(check(role: "checkbox", names: ["I agree"], on: true),)",
          R"(check(role: "radio", names: ["Express"], on: true),)",
          R"(submit(role: "button", names: ["Save"]),)",
          R"(wait_for(role: "heading", names: ["Saved"]),)"});
  const auto imported = box.import_with({"--connection", "erp"});
  CHECK_THAT(imported.out,
             Contains("flow new_vendor(company_name: string, country: string, notes: string)") &&
                 Contains(R"(connection: "erp")"));
  CHECK_THAT(imported.err, Contains(R"(Step 20 is the submit: the click on "Save")"));
  CHECK_THAT(imported.out + imported.err,
             !Contains("Zebra") && !Contains("Narnia") && !Contains("late"));
}

TEST_CASE("the submit is the button that ends the form, unless another is chosen") {
  const Recorded box({start(), click(by_tag("New", "button")),
                      change(by_id("Name", "name"), "Zebra"), click(by_tag("Check", "button")),
                      save(), click(by_tag("Log out", "button"))});
  CHECK(box.import_with({"--json"}).json()["submit"] == 5);
  const auto moves = box.moves({"--submit", "4"});
  CHECK(moves.at(3) == R"(submit(role: "button", names: ["Check"]),)");
  CHECK(moves.at(4) == R"(click(role: "button", names: ["Save"]),)");
  CHECK_THAT(box.import_with({"--submit", "3"}).err, Contains("step 3 is no click"));
}

TEST_CASE("a role that the recording leaves open is called a guess, and can be given") {
  const auto box_click = click(by_id("Urgent", "urgent")).with({{"offsetX", 6}});
  const Recorded box(
      {start(), change(by_id("Country", "country"), "Narnia"), box_click, box_click, save()});
  CHECK_THAT(box.import_with().err,
             Contains("`textbox` is a guess. Correct it with --role 2=ROLE"));
  const auto moves = box.moves({"--role", "2=combobox"});
  CHECK(moves.at(1) == R"(select(role: "combobox", names: ["Country"], value: country),)");
  CHECK(moves.at(2) ==
        R"(check(role: "checkbox", names: ["Urgent"], on: false), // The role is a guess.)");
  CHECK_THAT(box.import_with({"--role", "9=link"}).err, Contains("step 9 is no move"));
  CHECK(box.import_with({"--role", "link"}).code == 2);
  CHECK(box.flowc({"import", "crm", "--submit", "2"}).code == 2);
}

TEST_CASE("a password becomes a secret, and is shown nowhere") {
  const auto shown = json(R"([["aria/Password"], ["#p"], ["text/hunter2"]])");
  const Recorded box({navigate("https://admin:hunter2@portal.example"), change(shown, "hunter2"),
                      click(shown),
                      change(json(R"([["aria/Again"], ["input[type='password']"]])"), "hunter2"),
                      change(by_id("Mother's name", "m"), "hunter2"),
                      leaving(click(by_tag("Sign in", "button"))), save()});
  const Names options{"--role", "5=password"};
  CHECK(box.moves(options) ==
        Names{R"(open(path: "/"),)",
              R"(fill_secret(role: "textbox", names: ["Password"], secret: "password"),)",
              R"(fill_secret(role: "textbox", names: ["Again"], secret: "again"),)",
              R"(fill_secret(role: "textbox", names: ["Mother's name"], secret: "mother_s_name"),)",
              R"(click(role: "button", names: ["Sign in"]),)",
              R"(submit(role: "button", names: ["Save"]),)"});
  const auto imported = box.import_with(options);
  CHECK_THAT(imported.err, Contains("Step 6 may sign in"));
  CHECK_THAT(imported.out + imported.err, !Contains("hunter2"));

  box.write("cut.json", R"({"steps": [{"value": "hunter2)");
  CHECK_THAT(box.flowc({"import", "cut.json"}).err,
             Contains("cut.json is not JSON") && !Contains("hunter2"));
}

TEST_CASE("a name that repeats a typed value follows its parameter") {
  const Recorded box({start(), change(by_tag("Search", "textarea"), "Zebra"),
                      change(by_tag("Count", "textarea"), "2"),
                      click(by_tag("Edit Zebra now", "a")),
                      change(by_tag("Line 2 of Zebra", "textarea"), "x"), save()});
  const auto moves = box.moves();
  CHECK(moves.at(3) == R"(click(role: "link", names: ["Edit ${search} now"]),)");
  CHECK(moves.at(4) ==
        R"(fill(role: "textbox", names: ["Line 2 of ${search}"], value: line_2_of),)");
}

TEST_CASE("page text stays text, and any label gives a parameter") {
  List steps{start()};
  for (const auto* label : {"\"]), ${1 + 1} \\ \"\"\"\n// \u202e{}", "if", "browser", "名前",
                            "住所", "2nd", "true", "string"})
    steps.push_back(change(by_tag(label, "textarea"), "Zebra"));
  steps.push_back(save());
  const auto source = Recorded(steps).source();
  CHECK_THAT(source, Contains(R"(["\"]), \${1 + 1} \\ \"\"\"\n// \u{202e}{}"])"));
  for (const auto* name : {"field_if", "browser_2", "field", "field_2", "field_2nd"})
    CHECK_THAT(source, Contains(fmt::format("value: {})", name)));
}

TEST_CASE("what no move can repeat is refused by its step") {
  const auto [step, problem] = GENERATE(table<Value, std::string>({
      {click(json(R"([["#go"], ["text/hunter2"]])")), "is on an element with no accessible name"},
      {change(json(R"([["aria/Form", "aria/[role=\"textbox\"]"]])"), "x"),
       "is on an element with no"},
      {key("Enter"), "works a control by a key"},
      {click(by_tag("Row", "a")).with({{"type", "doubleClick"}}), "is a double click"},
      {click(by_tag("Row", "a")).with({{"button", "secondary"}}), "clicks with another button"},
      {change(by_id("Scan", "scan"), "C:\\fakepath\\a.pdf"), "chooses a file"},
      {navigate("https://other.example/"), "opens a second site"},
      {navigate("file:///a.html"), "opens no http"},
      {navigate("https://portal.example/?access_token=a"), "has what looks like a credential"},
      {navigate("https://portal.example/?q=hunter%32"), "repeats what step 2 entered"},
      {click(by_tag("Show hunter2", "a")), "repeats what step 2 entered"},
      {json(R"({"type": "customStep"})"), "has the type `customStep`"},
      {json(R"({"type": "change"})"), "is a `change` with no `value`"},
  }));
  const auto refused =
      Recorded({start(), change(by_id("Password", "p"), "hunter2"), step, save()}).import_with();
  CHECK(refused.code != 0);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, Contains("step 3 " + problem) && !Contains("hunter2"));
}

TEST_CASE("a file that is no whole recording is refused") {
  CHECK_THAT(Recorded(List{start()}).import_with().err, Contains("no click to submit with"));
  CHECK_THAT(Recorded(List{save()}).import_with().err,
             Contains("step 1 comes before any `navigate`"));
  const Sandbox box;
  box.write("list.json", "[]");
  CHECK_THAT(box.flowc({"import", "list.json"}).err, Contains("no list of `steps`"));
}

}  // namespace flow::test
