// A file is one module, by however many paths a program reaches it.
#include "compiler/emit/compile.h"
#include "tests/support/sandbox.h"
#include "tests/support/test.h"

namespace flow::test {
namespace {

namespace fs = std::filesystem;

/// app/main.flow imports app/rates/rate.flow plainly, and shared/other.flow does so by `path`.
void write_project(const Sandbox& box, const fs::path& top, const std::string& path) {
  box.write(top / "app/base.flow", "const scale = 10");
  box.write(top / "app/rates/rate.flow", R"(import "../base.flow"
    action rate() -> int = base.scale)");
  // A namesake, where `..` from a link would lead if it were taken by the letter.
  box.write(top / "shared/base.flow", "const scale = 1000");
  box.write(top / "shared/other.flow", fmt::format(R"(import "{}" as rate
    import "base.flow"
    flow twice() -> int {{
      step got = rate.rate()
      return got * 2 + base.scale
    }})",
                                                   path));
  box.write(top / "app/main.flow", R"(import "../shared/other.flow"
    import "./rates/rate.flow"
    flow main() -> int {
      step got = other.twice()
      return got
    }
    test "the mock reaches the other importer" {
      mock rate.rate = 3
      step got = main()
      assert got == 1006
    })");
  box.write(top / "app/far.flow", R"(import "../shared/other.flow"
    test "its imports are those of the file itself" {
      step got = other.twice()
      assert got == 1020
    })");
  fs::create_directory_symlink(box.path(top / "app/rates"), box.path(top / "shared/linked"));
  fs::create_symlink("../app/rates/rate.flow", box.path(top / "shared/link.flow"));
}

SourceCompiler compiler() {
  return {{}, [](std::string_view diagnostic) { FAIL_CHECK(diagnostic); }};
}

}  // namespace

TEST_CASE("two spellings of a path give one module, wherever the checkout is") {
  const std::string path = GENERATE("../app/rates/rate.flow", "linked/rate.flow", "link.flow");
  CAPTURE(path);
  const Sandbox box;
  write_project(box, "here", path);
  write_project(box, "and/there", path);
  for (const std::string file : {"app/main.flow", "app/far.flow"}) {
    CAPTURE(file);
    CHECK_THAT(box.flowc({"test", "here/" + file}).out, Contains("1 passed, 0 failed"));
    const auto program = compiler().compile(box.path("here/" + file));
    CHECK(compiler().compile(box.path("and/there/" + file))->checksum() == program->checksum());
    const auto again = compiler().recompile(program->bundle());
    REQUIRE(again);
    CHECK(again->checksum() == program->checksum());
  }
  CHECK_THAT(box.flowc({"test", "here"}).out, Contains("2 passed, 0 failed"));
}

TEST_CASE("files that only say the same are two modules") {
  const Sandbox box;
  for (const auto* file : {"a.flow", "b.flow"}) box.write(file, "action n() -> int = 1");
  box.write("main.flow", R"(import "a.flow" import "b.flow"
    test "t" { mock a.n = 2 step got = b.n() assert got == 1 })");
  CHECK(box.flowc({"test", "main.flow"}).code == 0);
}

TEST_CASE("a file that imports itself through a link is a cycle") {
  const Sandbox box;
  box.write("a.flow", "import \"loop/a.flow\"");
  fs::create_directory_symlink(".", box.path("loop"));
  CHECK_THAT(box.flowc({"check", "a.flow"}).err, Contains("a.flow → a.flow"));
}

TEST_CASE("a bundle keeps the names of links, which a batch's keys and the brake go by") {
  const Sandbox box;
  box.write("v1/first.flow", "import \"lib/a.flow\"\nflow f() { step s = a.f() }");
  box.write("store/a.flow", "flow f() {}");
  fs::create_directory_symlink(box.path("store"), box.path("v1/lib"));
  fs::create_symlink("v1/first.flow", box.path("main.flow"));
  const auto program = compiler().compile(box.path("main.flow"));
  Names paths;
  for (const auto& source : program->bundle().sources) paths.push_back(source.path);
  CHECK(paths == Names{"main.flow", "lib/a.flow"});
}

}  // namespace flow::test
