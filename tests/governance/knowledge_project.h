#pragma once

#include "tests/support/project.h"
#include "tests/support/test.h"

namespace flow::test {

/// Writes the file, and adds it under its name.
inline Value add_source(const Sandbox& box, const std::string& name, std::string_view text) {
  box.write(name, text);
  const auto reply = box.vm({"knowledge", "add", name});
  CAPTURE(reply);
  REQUIRE(reply.items().size() == 1);
  return reply.items().front();
}

inline Value read_from(const Sandbox& box, Names arguments) {
  arguments.insert(arguments.begin(), {"knowledge", "read"});
  return box.vm(arguments);
}

inline Names labels(const Value& result) {
  CAPTURE(result);
  REQUIRE(result["passages"].is(Value::Kind::List));
  Names found;
  for (const auto& each : result["passages"].items())
    found.push_back(each["citation"]["label"].text());
  return found;
}

/// "line 1" to "line N".
inline std::string numbered_lines(int first, int last) {
  std::string text;
  for (int line = first; line <= last; ++line) text += fmt::format("line {}\n", line);
  return text;
}

}  // namespace flow::test
