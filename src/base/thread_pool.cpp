#include "base/thread_pool.h"

#include <algorithm>

namespace ocellus {
namespace {

// About 0.2 ms: long enough to bridge the gap between two steps, short enough to rest between frames.
constexpr int kSpinsBeforeSleep = 400'000;

#if defined(__wasm_atomics__)
void sleepWhile(std::atomic<uint32_t>& word, uint32_t value) {
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&word), static_cast<int>(value), -1);
}
void wake(std::atomic<uint32_t>& word) { __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&word), 1); }
#elif defined(__wasm__)
// Without shared memory nobody can serve.
void sleepWhile(std::atomic<uint32_t>& /*word*/, uint32_t /*value*/) {}
void wake(std::atomic<uint32_t>& /*word*/) {}
#else
void sleepWhile(std::atomic<uint32_t>& word, uint32_t value) { word.wait(value); }
void wake(std::atomic<uint32_t>& word) { word.notify_one(); }
#endif

}  // namespace

void ThreadPool::run(size_t threads, size_t count, Task task) {
  threads = std::min({threads, count, kMaxThreads});
  if (threads <= 1) {
    for (size_t i = 0; i < count; ++i) task(i, 0);
    return;
  }
  task_ = &task;
  threads_ = threads;
  for (size_t thread = 0; thread < threads; ++thread) {
    lanes_[thread].next.store(static_cast<size_t>(uint64_t{count} * thread / threads), std::memory_order_relaxed);
    lanes_[thread].end = static_cast<size_t>(uint64_t{count} * (thread + 1) / threads);
  }
  gate_ = kOpen;
  for (size_t thread = 1; thread < threads; ++thread) invite(thread);
  work(0);
  gate_ &= ~kOpen;
  while (gate_ != 0) {
    if (crashed_) __builtin_trap();
  }
  task_ = nullptr;
}

void ThreadPool::serve(size_t thread) {
  Lane& lane = lanes_[thread];
  uint32_t seen = 0;
  while (!stopping_) {
    for (int spin = 0; spin < kSpinsBeforeSleep && lane.invitations == seen; ++spin) {
    }
    if (lane.invitations == seen) {
      lane.asleep = true;
      sleepWhile(lane.invitations, seen);
      lane.asleep = false;
    }
    seen = lane.invitations;
    if (!enter()) continue;
    if (thread < threads_) work(thread);
    --gate_;
  }
}

void ThreadPool::stop() {
  stopping_ = true;
  for (size_t thread = 1; thread < kMaxThreads; ++thread) invite(thread);
}

void ThreadPool::invite(size_t thread) {
  Lane& lane = lanes_[thread];
  ++lane.invitations;
  if (lane.asleep && lane.asleep.exchange(false)) wake(lane.invitations);
}

bool ThreadPool::enter() {
  uint32_t gate = gate_;
  while ((gate & kOpen) != 0) {
    if (gate_.compare_exchange_weak(gate, gate + 1)) return true;
  }
  return false;
}

void ThreadPool::work(size_t thread) {
  for (size_t offset = 0; offset < threads_; ++offset) {
    Lane& lane = lanes_[(thread + offset) % threads_];
    for (size_t i = lane.next++; i < lane.end; i = lane.next++) (*task_)(i, thread);
  }
}

}  // namespace ocellus
