#pragma once

#include <cstdint>

namespace flow {

/// What a name stands for. Those down to `Test` are declared at the top of a file.
enum class Sort : std::uint8_t {
  Broken,  // A declaration that did not parse.
  Module,
  Type,
  Constant,
  Prompt,
  Function,
  Action,
  Flow,
  Agent,
  Boardroom,
  Skill,
  Contract,
  Trigger,
  Test,

  Method,
  Parameter,
  Field,
  Variable,
  Site,
  Outcome,
  Property,
  Choice,  // One string of a union such as "a" | "b".
  Keyword,
};

}  // namespace flow
