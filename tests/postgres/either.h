#pragma once

#include "tests/support/cluster.h"
#include "tests/support/project.h"

namespace flow::test {

const Cluster& shared_cluster();
/// The URL of a new one in that cluster.
std::string empty_database();

/// A project on either kind of store. Its flow has a child that writes, and then a gated write.
struct Either : Project {
  explicit Either(bool is_postgres);

  void add_handbook() const;
  [[nodiscard]] std::string search(const std::string& words) const {
    return flowvm({"knowledge", "search", words}).out;
  }

  std::string store;
};

}  // namespace flow::test
