#include "base/buffer.h"

#include <cstdlib>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/growth_limit.h"

namespace ocellus {

Buffer::Buffer(int64_t bytes) : size_(toSize(bytes)) {
  GrowthLimit::charge(bytes);
  data_.reset(static_cast<uint8_t*>(std::aligned_alloc(kAlignment, roundUp(size_ + kSlack, kAlignment))));
  if (!data_) fail(ErrorCode::OutOfMemory, "out of memory while allocating ", bytes, " bytes");
  std::memset(data() + size_, 0, kSlack);
}

void Buffer::reserve(int64_t bytes) {
  if (data_ && toSize(bytes) <= size_) return;
  *this = Buffer();  // Free first, so that the old and new blocks never coexist.
  *this = Buffer(bytes);
}

void Buffer::Free::operator()(uint8_t* data) const { std::free(data); }

}  // namespace ocellus
