// The steps of `flowc import`: from a tool's schemas to types, and from those to source text.
#pragma once

#include "vm/base/type.h"

namespace flow::flowc {

/// A record. Where the language cannot say what a schema says, its type allows more.
TypeRef parameters_of_tool(const Value& tool);
/// A string for a tool that has no output schema.
TypeRef result_of_tool(const Value& tool);

/// A whole .flow file, with an action for each tool.
std::string declare_tools(const std::string& connection, const Value& tools_by_name);

}  // namespace flow::flowc
