#pragma once

#include "vm/executors/browser/finder.h"

namespace flow::browser {

/// The moves of one request, in a context of its own.
class Visit {
 public:
  Visit(Transport& transport, Picker& picker, const Endpoint& connection, const Request& request,
        std::unique_ptr<Context> context);

  /// The action's result, or the preview.
  Task<Value> make_moves();
  /// After a failure: lets a write that has left arrive, and takes the last picture.
  Task<> wind_up(bool is_out_of_time);
  /// With all that was seen.
  [[nodiscard]] Reply reply(const Result<Value>& result);
  /// "move 3 (fill)"
  [[nodiscard]] std::string place() const;

 private:
  Task<> open(Value move);
  Task<> carry_out(Value move, bool is_fixed);
  /// Each of these gives `{ wait }` or `{ refuse }` if it could not be done, as page.js does.
  Task<Value> try_move(Value move, Element element);
  Task<Value> click(Element element, bool submits);
  Task<Value> fill(Value move, Element element);
  Task<Value> select(Value move, Element element);
  Task<Value> check(Value move, Element element);
  Task<Value> aim(Element element);
  Task<Value> review_form(Element submit);
  Task<> await_write(bool is_last_move);

  Task<> start_picture();
  Task<> finish_picture();
  void note(std::size_t move, const Fields& seen);

  Transport& transport_;
  const Endpoint& connection_;
  const Request& request_;
  std::unique_ptr<Context> context_;
  Finder finder_;
  std::string page_;  // Where the last move was made.
  List moves_;
  Fields texts_;
  Value preview_;
  Fields screenshots_;
  /// A move's picture is taken while the next move looks for its target.
  std::optional<Answer> picture_;
  std::size_t pictured_move_ = 0;
};

}  // namespace flow::browser
