#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "tensor/tensor.h"

namespace ocellus::tflite {

/// The options of a custom operator that are a FlexBuffers map of numbers and lists of numbers. The
/// library's own reader would add several times as much to the download. Damage is INVALID_MODEL.
class FlexOptions {
 public:
  explicit FlexOptions(Bytes bytes);

  /// Without a fallback, the key must be present.
  double real(std::string_view key, std::optional<double> fallback = std::nullopt) const;
  /// The same for a number from `lowest` up to the largest int32.
  int64_t integer(std::string_view key, int64_t lowest, std::optional<double> fallback = std::nullopt) const;
  /// As a vector of Int64.
  Tensor integers(std::string_view key) const;

 private:
  /// Where a value or the way to it lies, how wide that place is, and the byte that says what it is.
  struct Slot {
    size_t position;
    size_t width;
    uint8_t packedType;

    int type() const { return packedType >> 2; }
    size_t targetWidth() const { return size_t{1} << (packedType & 3); }
  };

  uint64_t load(uint64_t position, size_t width) const;
  size_t follow(size_t position, size_t width) const;
  /// The length of the vector or map that starts there, which lies inside the bytes.
  size_t lengthAt(size_t start, size_t width) const;
  /// Element i of a vector or a map that has a type for each.
  Slot mixedElement(const Slot& container, size_t i) const;
  std::optional<Slot> find(std::string_view key) const;
  double numberIn(const Slot& slot, std::string_view key) const;

  Bytes bytes_;
  Slot root_{};
};

}  // namespace ocellus::tflite
