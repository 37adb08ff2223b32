// The routes of event streams and metrics, and what works behind them for each workspace.
#include "vm/server/app.h"
#include "vm/server/observe/event_streams.h"
#include "vm/server/observe/follower.h"

namespace flow::server {
namespace {

class Observation final : public Service {
 public:
  explicit Observation(App& app) {
    const auto collector = collector_from_environment();
    for (auto& site : app.sites()) watchers_.try_emplace(site.name, site, collector);
  }

  /// The followers go on until they are destroyed, since the drain itself commits.
  void drain() override {
    for (auto& [name, each] : watchers_) each.streams.stop();
  }

  void served(const Visit& visit, std::string_view route) override {
    const auto own = watchers_.find(visit.workspace);
    const std::scoped_lock lock(requests_mutex_);
    (own != watchers_.end() ? own->second.requests : common_requests_).count(visit, route);
  }

  void open_stream(Workspace& workspace, const Call& call, const ClientRef& client) {
    watchers_.at(call.site->name).streams.open(workspace, call, client);
  }

  Answer scrape(Workspace& workspace, const Site& site) {
    auto& own = watchers_.at(site.name);
    auto text = own.follower.metrics_text();
    text += gauges_text(workspace.store(), site.engine.active_runs(), own.streams.count());
    text += requests_of(own).text();
    return {.body = std::move(text), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }

 private:
  struct Watchers {
    Watchers(Site& site, const std::optional<Collector>& collector)
        : streams(site), follower(site, collector) {}

    EventStreams streams;
    Follower follower;
    RequestMetrics requests;
  };

  RequestMetrics requests_of(const Watchers& own) {
    const std::scoped_lock lock(requests_mutex_);
    auto all = own.requests;
    all.merge(common_requests_);
    return all;
  }

  std::map<std::string, Watchers, std::less<>> watchers_;
  std::mutex requests_mutex_;
  RequestMetrics common_requests_;  // Those that no workspace accepted.
};

}  // namespace

void add_observation(App& app) {
  const auto observation = std::make_shared<Observation>(app);
  app.keep(observation);
  const auto follow = [observation](Call call, const ClientRef& client) {
    auto& workers = call.site->workers;
    workers.post([observation, call = std::move(call), client](Workspace& workspace) {
      const auto opened = guarded([&] { observation->open_stream(workspace, call, client); });
      if (!opened) client->answer(problem(opened.error()));
    });
  };
  app.add({.method = "GET",
           .path = "/api/v1/runs/{run}/events",
           .access = Access::Token,
           .summary = "Follow a run and its children as server-sent events; Last-Event-ID resumes",
           .handler = follow,
           .gives = "text/event-stream"});
  app.add({.method = "GET",
           .path = "/metrics",
           .access = Access::Viewer,
           .summary = "Read metrics, in Prometheus's text format",
           .handler = answering([observation](Workspace& workspace, const Call& call) {
             return observation->scrape(workspace, *call.site);
           }),
           .gives = "text/plain"});
}

}  // namespace flow::server
