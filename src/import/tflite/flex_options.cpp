#include "import/tflite/flex_options.h"

#include <bit>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::tflite {
namespace {

enum Type : uint8_t {
  kNull,
  kSigned,
  kUnsigned,
  kFloat,
  kMap = 9,
  kMixedVector,
  kSignedVector,
  kUnsignedVector,
  kFloatVector,
  kBool = 26,
};

void requireIntact(bool holds) { require(holds, "its options are missing or damaged"); }

}  // namespace

/// The last bytes are the way to the root, its type, and the width of that way.
FlexOptions::FlexOptions(Bytes bytes) : bytes_(bytes) {
  requireIntact(bytes.size() >= 3 && bytes.back() + size_t{2} <= bytes.size());
  root_ = {bytes.size() - 2 - bytes.back(), bytes.back(), bytes[bytes.size() - 2]};
  requireIntact(root_.type() == kMap);
}

uint64_t FlexOptions::load(uint64_t position, size_t width) const {
  uint64_t value = 0;
  requireIntact(width != 0 && width <= sizeof value && position <= bytes_.size() && width <= bytes_.size() - position);
  std::memcpy(&value, bytes_.data() + position, width);
  return value;
}

size_t FlexOptions::follow(size_t position, size_t width) const {
  const uint64_t back = load(position, width);
  requireIntact(back <= position);
  return position - static_cast<size_t>(back);
}

size_t FlexOptions::lengthAt(size_t start, size_t width) const {
  const uint64_t length = load(uint64_t{start} - width, width);
  requireIntact(length <= (bytes_.size() - start) / width);
  return static_cast<size_t>(length);
}

FlexOptions::Slot FlexOptions::mixedElement(const Slot& container, size_t i) const {
  const size_t start = follow(container.position, container.width);
  const size_t width = container.targetWidth();
  return {start + i * width, width, static_cast<uint8_t>(load(start + lengthAt(start, width) * width + i, 1))};
}

/// Before a map's values lie the way to its keys, their width, and its length.
std::optional<FlexOptions::Slot> FlexOptions::find(std::string_view key) const {
  const size_t start = follow(root_.position, root_.width);
  const size_t width = root_.targetWidth();
  requireIntact(start >= 3 * width);
  const size_t keys = follow(start - 3 * width, width);
  const auto keyWidth = static_cast<size_t>(load(start - 2 * width, width));
  const std::string_view characters(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
  for (size_t i = 0, length = lengthAt(start, width); i < length; ++i) {
    const std::string_view name = characters.substr(follow(keys + i * keyWidth, keyWidth));
    if (name.substr(0, name.find('\0')) == key) return mixedElement(root_, i);
  }
  return std::nullopt;
}

double FlexOptions::numberIn(const Slot& slot, std::string_view key) const {
  const uint64_t bits = load(slot.position, slot.width);
  const size_t unused = 64 - 8 * slot.width;
  if (slot.type() == kSigned) return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  if (slot.type() == kUnsigned || slot.type() == kBool) return static_cast<double>(bits);
  require(slot.type() == kFloat && slot.width >= 4, "the option '", key, "' is not a number");
  return slot.width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

double FlexOptions::real(std::string_view key, std::optional<double> fallback) const {
  const std::optional<Slot> slot = find(key);
  if (slot && slot->type() != kNull) return numberIn(*slot, key);
  if (!fallback) fail(ErrorCode::InvalidModel, "the option '", key, "' is missing");
  return *fallback;
}

int64_t FlexOptions::integer(std::string_view key, int64_t lowest, std::optional<double> fallback) const {
  const int64_t value = saturateToInteger(real(key, fallback));
  require(value >= lowest && value <= INT32_MAX, "the option '", key, "' is ", value);
  return value;
}

Tensor FlexOptions::integers(std::string_view key) const {
  const Slot list = find(key).value_or(Slot{});
  require(list.type() >= kMixedVector && list.type() <= kFloatVector, "the option '", key, "' is not a list");
  const size_t start = follow(list.position, list.width);
  const size_t width = list.targetWidth();
  const Tensor result = Tensor::allocate(DType::Int64, {static_cast<int64_t>(lengthAt(start, width))});
  const auto commonType = static_cast<uint8_t>((list.type() - kSignedVector + kSigned) << 2);
  for (size_t i = 0; i < result.count(); ++i) {
    const Slot slot = list.type() == kMixedVector ? mixedElement(list, i) : Slot{start + i * width, width, commonType};
    result.store(i, {.integer = saturateToInteger(numberIn(slot, key))});
  }
  return result;
}

}  // namespace ocellus::tflite
