// What the parts of the comparison share.
#pragma once

#include "vm/bytecode/program.h"

namespace flow::authority {

enum class Direction : std::uint8_t { Widens, Narrows, Neutral };

/// The changes to one thing, such as "flow `ship`".
class Changes {
 public:
  Changes(std::string subject, List& all)
      : subject_(std::move(subject)), all_(all), before_(all.size()) {}

  template <class... Args>
  void add(Direction direction, fmt::format_string<Args...> text, Args&&... args) {
    record(direction, fmt::format(text, std::forward<Args>(args)...));
  }
  [[nodiscard]] bool empty() const { return all_.size() == before_; }

  /// `gained` and `lost` have a `{}` for the name.
  void compare_sets(const Names& before, const Names& after,
                    fmt::format_string<const std::string&> gained,
                    fmt::format_string<const std::string&> lost);
  /// Null is no bound.
  void compare_bound(std::string_view what, const Value& before, const Value& after);
  void compare_gates(std::string_view what, const std::optional<Gate>& before,
                     const std::optional<Gate>& after);

 private:
  void record(Direction direction, std::string message);

  std::string subject_;
  List& all_;
  std::size_t before_;
};

/// One callable in the two programs. `before` is null for one that is new.
struct Pair {
  const Program& old_program;
  const Program& new_program;
  const Callable* before;
  const Callable& after;
};

void compare_action(const Pair& pair, Changes& changes);
void compare_agent(const Pair& pair, Changes& changes);
void compare_flow(const Pair& pair, Changes& changes);
void compare_boardroom(const Pair& pair, Changes& changes);
/// Gives the new name of each step that has one.
std::map<std::string, std::string> compare_steps(const Pair& pair, Changes& changes);
/// `renamed` gives the new name of each step that has one.
void compare_contracts(const Pair& pair, const std::map<std::string, std::string>& renamed,
                       Changes& changes);
void compare_parameters(const Pair& pair, Changes& changes);

/// "one person with the role `finance`, within 2d"
std::string describe(const Gate& gate);
bool is_weaker(const std::optional<Gate>& gate, const std::optional<Gate>& than);
/// Equal for two routines that compute the same in the same way, whatever else their owners hold.
std::string meaning_of(const Callable& owner, const Routine& routine);
bool is_entry(const Program& program, const Callable& flow);
const Summary& summary_of(const Program& program, const Callable& callable);

}  // namespace flow::authority
