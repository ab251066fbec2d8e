#pragma once

#include <cstdint>

namespace ocellus {

/// While one exists, the Buffers that its thread makes may add up to no more than a multiple of a
/// model's files. A few bytes of a file can describe gigabytes of constants: by folding, or as a
/// sparse tensor. The heap never shrinks, so that must be refused before it is tried.
class GrowthLimit {
 public:
  static constexpr int64_t kAllowance = int64_t{256} << 20;
  /// 2-bit weights grow 16 times as they become floats, and may be copied a few times more.
  static constexpr int64_t kFactor = 128;

  explicit GrowthLimit(int64_t fileBytes);
  GrowthLimit(const GrowthLimit&) = delete;
  GrowthLimit& operator=(const GrowthLimit&) = delete;
  ~GrowthLimit();

  /// Throws LIMIT_EXCEEDED if the innermost limit has not that much left.
  static void charge(int64_t bytes);

 private:
  GrowthLimit* outer_;
  int64_t limit_;
  int64_t used_ = 0;
};

}  // namespace ocellus
