#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "vm/executors/transport/transport.h"
#include "vm/server/observe/collector.h"
#include "vm/server/observe/spans.h"

namespace flow::server {

/// Sends spans to a collector from a thread of its own. What does not fit its queue is dropped.
class Exporter {
 public:
  Exporter(Collector collector, const std::string& workspace);
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;
  /// Spends a short while sending what is left.
  ~Exporter();

  void add(const Span& span);
  /// Has what was added sent.
  void flush() { transport_.loop.wake(); }
  [[nodiscard]] std::size_t dropped() const { return dropped_; }

 private:
  using Moment = std::chrono::steady_clock::time_point;
  struct Batch {
    std::string spans;
    std::size_t count = 0;
  };

  void loop();
  std::optional<Batch> take();
  void deliver(const Batch& batch);
  std::optional<HttpResponse> post(const Batch& batch);
  void wait_for(Millis length, const std::function<bool()>& is_done);
  void drop(std::size_t count, const std::string& why);
  [[nodiscard]] bool is_out_of_time() const;

  Collector collector_;
  std::string workspace_;
  std::string resource_;
  Transport transport_{Config()};
  std::atomic<std::size_t> dropped_ = 0;
  std::atomic<Moment> last_moment_ = Moment::max();  // Set when the server stops.

  std::mutex mutex_;
  std::deque<Batch> batches_;
  std::jthread thread_;
};

}  // namespace flow::server
