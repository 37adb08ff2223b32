#pragma once

#include <cstdint>
#include <string>

namespace flow::sim {

/// The source of a well-typed program with the entry point `main(tag, amount)`.
///
/// How it ends depends on no race: work that runs side by side handles all its errors, deadlines
/// are either out of reach or sure to pass, and where a failure does overtake writes, each has an
/// undo. A step's name begins with the construct that it stands for, and then `_`.
std::string generate_program(std::uint64_t seed);

}  // namespace flow::sim
