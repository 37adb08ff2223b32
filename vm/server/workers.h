#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "vm/operations/workspace.h"

namespace flow::server {

/// Threads that carry out operations, each with a connection of its own, as so many commands would.
class Workers {
 public:
  using Job = std::function<void(Workspace&)>;

  /// `only_commits` is as for Workspace. A thread is started only when all others are busy.
  Workers(Config config, const Compiler* compiler, std::size_t most_threads, bool only_commits)
      : config_(std::move(config)),
        compiler_(compiler),
        most_threads_(most_threads),
        only_commits_(only_commits) {}

  /// Throws `overloaded`. The job must not throw.
  void post(Job job);
  [[nodiscard]] bool is_idle() const;

 private:
  void work(const std::stop_token& stop);

  Config config_;
  const Compiler* compiler_;
  std::size_t most_threads_;
  bool only_commits_;

  mutable std::mutex mutex_;
  std::condition_variable_any has_jobs_;
  std::deque<Job> jobs_;
  std::size_t busy_ = 0;
  std::vector<std::jthread> threads_;
};

/// Like `attempt`, for the top of a thread: any other exception becomes the error `internal`.
template <class Work>
auto guarded(Work&& work) -> decltype(attempt(work)) try {
  return attempt(std::forward<Work>(work));
} catch (const std::exception& problem) {
  return error("internal", "{}", printable(problem.what()));
}

}  // namespace flow::server
