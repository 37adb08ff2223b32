#include "tests/support/cluster.h"

#include <unistd.h>

#include "tests/support/http_server.h"

namespace flow::test {
namespace {

std::string output_of(const Launch& launch) {
  const auto finished = Process(launch).wait();
  if (finished.code != 0) throw std::runtime_error(finished.out + finished.err);
  return std::string(trim(finished.out));
}

std::string free_port() {
  const auto url = HttpServer([](const Received&, Responder&) {}).url();
  return url.substr(url.rfind(':') + 1);
}

}  // namespace

Cluster::Cluster() {
  box_.write("password", kPassword);
  if (geteuid() == 0) output_of({{"chown", "-R", "nobody", "."}, box_.path()});
  output_of(launch("initdb", {"--no-sync", "--username=flow", "--pwfile=password",
                              "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8"}));
  port_ = free_port();
  start();
}

Cluster::~Cluster() {
  try {
    stop();
  } catch (const std::exception& trouble) {
    std::ignore = std::fputs(trouble.what(), stderr);
  }
}

Launch Cluster::launch(const std::string& program, Names arguments) const {
  static const auto kPrograms = output_of({{"pg_config", "--bindir"}, "/"});
  arguments.insert(arguments.begin(), {kPrograms + "/" + program, "--pgdata=data"});
  // PostgreSQL refuses to run as root.
  if (geteuid() == 0)
    arguments.insert(arguments.begin(),
                     {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"});
  return {std::move(arguments), box_.path()};
}

std::string Cluster::url(std::string_view password) const {
  return fmt::format("postgresql://flow:{}@127.0.0.1:{}/postgres", password, port_);
}

void Cluster::start() const {
  output_of(launch("pg_ctl", {"start", "--log=log", "-o", "-h 127.0.0.1 -k '' -p " + port_}));
}

void Cluster::stop() const { output_of(launch("pg_ctl", {"stop", "--mode=immediate"})); }

}  // namespace flow::test
