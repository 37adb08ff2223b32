// Text with places where lines may break, and the choice among them. It knows nothing of Flow.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flow::syntax {

/// A group goes on one line if it fits; otherwise every break directly in it is taken.
class Layout {
 public:
  enum class Kind : std::uint8_t {
    Text,       // Later lines of it stay as they are.
    TextBlock,  // Later lines of it hang under the line that it starts on.
    IfBroken,   // Text that only a broken group shows.
    Comment,    // Takes no part in what fits.
    Space,
    SoftBreak,  // Nothing, or a new line.
    Break,      // A space, or a new line.
    BlankLine,  // Turns a new line just before it into two.
    Indent,     // Only a broken group indents.
    Dedent,
    Open,
    Close,
  };

  struct Piece {
    Kind kind;
    std::string text{};
    bool broken = false;  // Of Open: whatever the width.
  };

  void add(Kind kind, std::string_view text = "");
  /// Breaks the innermost group, and with it those around it.
  void force_break();
  /// Lets the innermost group stay unbroken around whatever breaks inside it from here on.
  void hug();

  [[nodiscard]] std::string print() const;

 private:
  struct Group {
    std::size_t start;
    bool hugs = false;
  };

  void break_around(std::size_t depth);

  std::vector<Piece> pieces_;
  std::vector<Group> open_;
};

}  // namespace flow::syntax
