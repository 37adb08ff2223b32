#include "vm/operations/triggers.h"

#include "vm/store/journal.h"

namespace flow {

bool is_switched_on(Store& store, std::string_view publication, std::string_view trigger) {
  const auto last = Journal(store).newest("trigger", fmt::format("{}/{}", publication, trigger));
  return !last || last->verb != "disabled";
}

}  // namespace flow
