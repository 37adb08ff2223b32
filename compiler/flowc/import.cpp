#include "compiler/flowc/import.h"

#include <filesystem>

#include "compiler/flowc/commands.h"
#include "vm/base/file.h"
#include "vm/executors/mcp/session.h"
#include "vm/operations/config.h"

namespace flow::flowc {
namespace {

void require_compiles(const std::string& source) {
  auto checked = or_fail(check_file("imported.flow", [&](const std::string&) { return source; }));
  emit_or_fail(checked, Tests::Without, cli::error_style(), cli::print_aside);
}

void save(const std::string& path, const std::string& source, bool may_replace) {
  std::error_code reported_on_writing;
  if (!may_replace && std::filesystem::is_regular_file(path, reported_on_writing) &&
      read_source_file(path).value_or("") != source) {
    fail("file_error", "{} exists and differs; give another name to compare them, or --force",
         path);
  }
  or_fail(write_file(path, source));
}

Exit import_tools(const Invocation& invocation) {
  const auto& connection = invocation["CONNECTION"];
  Transport transport(load_config(invocation.optional("--config")));
  const auto tools = mcp::fetch_tools(transport, connection);
  const auto source = declare_tools(connection, tools);
  require_compiles(source);

  const auto output = invocation.optional("-o,--output");
  if (output) save(*output, source, invocation.has("--force"));
  const auto count = tools.fields().size();
  if (invocation.json()) {
    cli::print_json(Value::record(
        {{"tools", count}, output ? Field{"file", printable(*output)} : Field{"source", source}}));
  } else if (output) {
    cli::print_line(fmt::format("Wrote {} to {}", counted(count, "action"), printable(*output)));
  } else {
    cli::print(source);
  }
  return Exit::Ok;
}

}  // namespace

Command import_command() {
  return {
      "import",
      "Declare the tools of an MCP server as typed actions",
      {{"CONNECTION", Count::Required, "Its name in flow.yaml"},
       {"-o,--output", Count::Optional, "Where to write them, if not to standard output", "FILE"},
       {"--force", Count::Flag, "Replace that file if it exists"},
       {"--config", Count::Optional, "A file in place of the nearest flow.yaml", "FILE"}},
      import_tools};
}

}  // namespace flow::flowc
