#include "refusal.h"

#include <cstdlib>
#include <new>
#include <stdexcept>

#include "base/error.h"

namespace {

constexpr size_t kLargestBlock = 2 << 20;

/// libFuzzer's own allocations are made at depth 0.
thread_local int depth = 0;
thread_local size_t largestBlock = kLargestBlock;

bool isRefused(size_t bytes) { return depth > 0 && bytes > largestBlock; }

}  // namespace

extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=32:malloc_context_size=0:max_malloc_fill_size=65536";
}

extern "C" void* __real_aligned_alloc(size_t alignment, size_t bytes);
extern "C" void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return isRefused(bytes) ? nullptr : __real_aligned_alloc(alignment, bytes);
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return isRefused(bytes) ? nullptr : std::malloc(bytes);
}
void* operator new(size_t bytes) {
  void* block = operator new(bytes, std::nothrow);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

namespace ocellus::fuzz {

void mayRefuse(FunctionRef<void()> body) {
  ++depth;
  // NOLINTBEGIN(bugprone-empty-catch): a refusal is a good end.
  try {
    body();
  } catch (const Error&) {
  } catch (const std::bad_alloc&) {
  } catch (const std::length_error&) {
  }
  // NOLINTEND(bugprone-empty-catch)
  if (--depth == 0) largestBlock = kLargestBlock;
}

void refuseAbove(size_t bytes) { largestBlock = bytes; }

}  // namespace ocellus::fuzz
