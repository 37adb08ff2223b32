#include "tests/lsp/shop.h"

namespace flow::test {

TEST_CASE("Neovim shows an error, completes, jumps, renames and formats") {
  const Sandbox box;
  box.write("shop.flow", "// 😀\ntype Ticket = { order: string }\n");
  box.write("main.flow",
            "import \"./shop.flow\"\naction   label(ticket:shop.Ticket)->string=\"😀\"+ticket.\n");
  const auto programs = std::filesystem::path(program_path("flowc")).parent_path();
  const auto finished = Process({{"nvim", "--headless", "-n", "-i", "NONE", "-u",
                                  in_checkout("grammar/editors/neovim/flow.lua"), "-S",
                                  in_checkout("tests/lsp/neovim_session.lua")},
                                 box.path(),
                                 {"HOME=" + box.path().string(), "PROGRAMS=" + programs.string()}})
                            .wait();
  INFO(finished.err);
  REQUIRE(finished.code == 0);
  const auto seen = json(box.read("seen.json"));
  CHECK(seen["error"] == "F0103");
  CHECK(seen["offered"] == Names{"order", "to_string", "to_json", "keys"});
  CHECK(seen["jumped"] == json(R"(["shop.flow", 2, 16])"));
  CHECK(box.read("shop.flow") == "// 😀\ntype Ticket = { number: string }\n");
  CHECK(box.read("main.flow") ==
        "import \"./shop.flow\"\naction label(ticket: shop.Ticket) -> string = \"😀\" + "
        "ticket.number\n");
}

}  // namespace flow::test
