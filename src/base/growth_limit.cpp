#include "base/growth_limit.h"

#include <utility>

#include "base/error.h"

namespace ocellus {
namespace {

thread_local GrowthLimit* innermost = nullptr;

}  // namespace

GrowthLimit::GrowthLimit(int64_t fileBytes)
    : outer_(std::exchange(innermost, this)), limit_(kAllowance + kFactor * fileBytes) {}

GrowthLimit::~GrowthLimit() { innermost = outer_; }

void GrowthLimit::charge(int64_t bytes) {
  if (innermost == nullptr) return;
  innermost->used_ += bytes;
  if (innermost->used_ <= innermost->limit_) return;
  fail(ErrorCode::LimitExceeded, "the model's constants grow past ", innermost->limit_ >> 20, " MiB; the limit is ",
       kAllowance >> 20, " MiB plus ", kFactor, " times the size of its files");
}

}  // namespace ocellus
