#pragma once

#include "base/thread_pool.h"
#include "plan/backend.h"

namespace ocellus::cpu {

struct Options {
  size_t threads = 1;
  /// For tests: run every node on its reference code.
  bool referenceOnly = false;
  /// For tests: fill each buffer with NaN as soon as the memory plan says that it is dead.
  bool poisonDeadBuffers = false;
};

std::unique_ptr<Backend> makeBackend(ThreadPool& pool, const Options& options);

}  // namespace ocellus::cpu
