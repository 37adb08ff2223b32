#pragma once

#include <list>

#include "vm/server/observe/run_story.h"
#include "vm/server/route.h"
#include "vm/store/news.h"

namespace flow::server {

/// A workspace's open event streams, and the thread that feeds them. It sleeps while there is none.
class EventStreams {
 public:
  explicit EventStreams(Site& site);

  /// On a worker's thread. Throws for a run that the caller may not read, or a bad `Last-Event-ID`.
  void open(Workspace& workspace, const Call& call, const ClientRef& client);
  /// Ends every stream, and any that is opened later.
  void stop();
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  struct Stream {
    ClientRef client;
    std::string token;  // Its id.
    RunStory story;
    bool is_done = false;
  };

  void loop(const std::stop_token& stop);
  /// True if there is more to send at once.
  bool turn(std::list<Stream>& arrivals, const std::stop_token& stop);
  void read_news(std::list<Stream>& arrivals);
  bool feed(Stream& stream);
  void send_endings();
  void send_heartbeats();

  Workers& workers_;
  Workspace workspace_;
  News news_;
  std::uint64_t token_generation_ = 0;
  std::set<std::string> revoked_;
  std::multimap<std::string, Stream, std::less<>> streams_;  // By root.
  std::chrono::steady_clock::time_point next_heartbeat_;
  std::atomic<std::size_t> count_ = 0;

  std::mutex mutex_;
  std::condition_variable_any has_arrivals_;
  std::list<Stream> arrivals_;
  bool is_stopped_ = false;
  std::jthread thread_;
};

}  // namespace flow::server
