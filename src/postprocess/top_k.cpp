#include "postprocess/top_k.h"

#include <algorithm>
#include <limits>

#include "kernels/simd.h"

namespace ocellus::postprocess {

using namespace simd;

std::vector<uint32_t> largestAbove(std::span<const float> values, size_t k, float floor) {
  std::vector<uint32_t> heap;
  if (k == 0) return heap;
  // The top of the heap is the worst that is kept. Once it is full, whole vectors fall short of that.
  const auto better = [&](uint32_t a, uint32_t b) { return values[a] != values[b] ? values[a] > values[b] : a < b; };
  for (size_t first = 0; first < values.size(); first += kLanes) {
    if (!wasm_v128_any_true(as<v128_t>(load(&values[first]) > floor))) continue;
    for (size_t i = first; i < std::min(first + kLanes, values.size()); ++i) {
      if (!(values[i] > floor)) continue;
      if (heap.size() == k) {
        std::ranges::pop_heap(heap, better);
        heap.pop_back();
      }
      heap.push_back(static_cast<uint32_t>(i));
      std::ranges::push_heap(heap, better);
      if (heap.size() == k) floor = values[heap.front()];
    }
  }
  std::ranges::sort_heap(heap, better);
  return heap;
}

Ranking::Ranking(std::span<const float> values, float floor) {
  for (size_t first = 0; first < values.size(); first += kLanes) {
    if (!wasm_v128_any_true(as<v128_t>(load(&values[first]) > floor))) continue;
    for (size_t i = first; i < std::min(first + kLanes, values.size()); ++i) {
      const auto bits = as<uint32_t>(values[i] + 0.0F);
      const uint32_t rank = values[i] < 0 ? ~bits : bits | 1U << 31;
      if (values[i] > floor) heap_.push_back(uint64_t{rank} << 32 | ~static_cast<uint32_t>(i));
    }
  }
  std::ranges::make_heap(heap_);
}

uint32_t Ranking::take() {
  std::ranges::pop_heap(heap_);
  const uint64_t key = heap_.back();
  heap_.pop_back();
  return ~static_cast<uint32_t>(key);
}

std::vector<uint32_t> topK(std::span<const float> values, size_t k) {
  constexpr float kLowest = -std::numeric_limits<float>::infinity();
  std::vector<uint32_t> best = largestAbove(values, k, kLowest);
  for (uint32_t i = 0; best.size() < k; ++i) {
    if (!(values[i] > kLowest)) best.push_back(i);
  }
  return best;
}

}  // namespace ocellus::postprocess
