#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include "compiler/check/terms.h"

namespace flow::check {

/// That a variable, or a field inside one, has a narrower type than it was declared with.
struct Fact {
  TermRef place = nullptr;
  TypeRef type;
  TermRef other_than = nullptr;  // A constant. If there is one, the fact says no more than that.
  bool lists_values = false;     // `type` has just the values it was found equal to.
};
using Facts = std::vector<Fact>;

/// Whether it is a variable, or a field or item inside one, which is what can be narrowed.
bool is_place(TermRef term);

/// What follows from a condition having turned out true, or false.
Facts facts_from(TermRef condition, bool truth);

/// The local names in force, and what conditions have shown about them.
class Scope {
 public:
  /// Forgets, when it dies, all that was added during its life.
  class Level {
   public:
    explicit Level(Scope& scope, const Facts& facts = {});
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level();

   private:
    Scope& scope_;
    std::size_t names_;
    std::size_t facts_;
    std::size_t outer_start_;
  };

  void declare(const std::string& name, TermRef term);
  void assume(const Facts& facts);

  [[nodiscard]] TermRef find(std::string_view name) const;
  /// Only among the names of the innermost level.
  [[nodiscard]] TermRef find_in_level(std::string_view name) const;
  /// Innermost first.
  [[nodiscard]] Names names() const { return {order_.rbegin(), order_.rend()}; }
  [[nodiscard]] TypeRef narrowed(TermRef place) const;
  /// Whether a constant condition rules out the code that is being checked.
  [[nodiscard]] bool never_runs() const;

 private:
  struct Binding {
    TermRef term;
    std::size_t position;
  };

  llvm::StringMap<llvm::SmallVector<Binding, 1>> bindings_;
  Names order_;
  std::size_t level_start_ = 0;
  Facts facts_;
};

}  // namespace flow::check
