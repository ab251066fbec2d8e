#pragma once

#include <algorithm>

namespace ocellus {

/// Sorts, not stably, in a fifth of the code of std::sort.
template <class Range, class Before>
void heapSort(Range& range, Before before) {
  std::ranges::make_heap(range, before);
  std::ranges::sort_heap(range, before);
}

}  // namespace ocellus
