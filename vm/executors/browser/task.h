// Coroutines on the event loop. Destroying a task stops it, and all that it waits for.
//
// GCC 12 miscompiles braced lists inside a `co_await` expression, so build those beforehand.
#pragma once

#include <coroutine>
#include <utility>

#include "vm/executors/transport/event_loop.h"

namespace flow::browser {

template <class T>
struct Returned {
  void return_value(T given) { value = std::move(given); }
  T take() { return std::move(*value); }
  std::optional<T> value;
};

template <>
struct Returned<void> {
  void return_void() {}
  void take() {}
};

/// Starts when it is awaited, or at `start`.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct Promise : Returned<T> {
    struct BackToCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> ended) noexcept {
        return ended.promise().caller;
      }
    };

    Task get_return_object() { return Task(std::coroutine_handle<Promise>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    BackToCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { thrown = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr thrown;
  };
  using promise_type = Promise;

  Task() = default;
  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~Task() {
    if (frame_) frame_.destroy();
  }

  void start() { frame_.resume(); }

  [[nodiscard]] bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    frame_.promise().caller = caller;
    return frame_;
  }
  T await_resume() {
    if (frame_.promise().thrown) std::rethrow_exception(frame_.promise().thrown);
    return frame_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<Promise> frame) : frame_(frame) {}

  std::coroutine_handle<Promise> frame_;
};

/// A result that is on its way, whether or not anyone awaits it.
class Answer {
 public:
  struct Slot {
    std::optional<Result<Value>> result;
    std::coroutine_handle<> waiter;
    EventLoop::Handle timer;
  };
  /// What the giver of the result keeps.
  using Ticket = std::weak_ptr<Slot>;

  Answer() = default;
  Answer(Answer&&) = default;
  Answer& operator=(Answer&&) = default;

  /// Only the first result counts. Whoever waits for it goes on before this returns.
  static void give(const Ticket& ticket, Result<Value> result) {
    const auto slot = ticket.lock();
    if (!slot || slot->result) return;
    slot->result = std::move(result);
    if (slot->waiter) slot->waiter.resume();
  }

  [[nodiscard]] Ticket ticket() const { return slot_; }
  /// Makes it null if it has not come by then.
  Answer within(EventLoop& loop, Millis time) && {
    slot_->timer = loop.after(time, [ticket = ticket()] { give(ticket, Value()); });
    return std::move(*this);
  }

  [[nodiscard]] bool await_ready() const { return slot_->result.has_value(); }
  void await_suspend(std::coroutine_handle<> waiter) { slot_->waiter = waiter; }
  Result<Value> await_resume() { return *slot_->result; }

 private:
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace flow::browser
