// A fork-join pool whose threads are lent by the host: a Web Worker, a Node worker or a
// std::thread calls `serve`. The caller of `run` works too and waits only for tasks that another
// thread has begun, so a helper that is asleep, late or missing delays nothing. The caller never
// blocks, which a page's main thread is not allowed to do.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace ocellus {

class ThreadPool {
 public:
  static constexpr size_t kMaxThreads = 32;

  /// Must not throw or allocate: helpers have a stack and nothing else.
  using Task = FunctionRef<void(size_t task, size_t thread)>;

  /// Calls `task` once for each index below `count`, on threads numbered below `threads`. The
  /// caller is thread 0. One thread at a time may call this.
  void run(size_t threads, size_t count, Task task);

  /// Makes the calling thread helper number `thread` (from 1) until `stop`.
  void serve(size_t thread);
  void stop();
  /// For a helper that has trapped in a task. The caller of `run` then traps too, rather than wait for ever.
  void reportCrash() { crashed_ = true; }

 private:
  /// Each thread starts on its own contiguous share, so that it meets the rows that it wrote in
  /// the layer before in its own cache. Then it takes from the others.
  struct alignas(64) Lane {
    std::atomic<size_t> next = 0;
    size_t end = 0;
    alignas(64) std::atomic<uint32_t> invitations = 0;
    std::atomic<bool> asleep = false;
  };

  static constexpr uint32_t kOpen = 1U << 31;

  void invite(size_t thread);
  bool enter();
  void work(size_t thread);

  std::array<Lane, kMaxThreads> lanes_;
  /// kOpen while a job admits helpers, plus the number that are inside.
  alignas(64) std::atomic<uint32_t> gate_ = 0;
  const Task* task_ = nullptr;
  size_t threads_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> crashed_ = false;
};

}  // namespace ocellus
