// SQLite's calls find these definitions before the C library's. They count, and do the real thing.
#include "tests/bench/sync_counter.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace {

std::atomic<std::int64_t> syncs = 0;

int counted(long call, int file) {
  ++syncs;
  return static_cast<int>(syscall(call, file));
}

}  // namespace

extern "C" int fsync(int fd) { return counted(SYS_fsync, fd); }
extern "C" int fdatasync(int fildes) { return counted(SYS_fdatasync, fildes); }

std::int64_t flow::bench::syncs_so_far() { return syncs; }
