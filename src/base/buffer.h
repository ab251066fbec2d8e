#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace ocellus {

using Bytes = std::span<const uint8_t>;

/// Owned, uninitialised, cache-line-aligned memory. Kernels may read (never write) up to `kSlack`
/// bytes past the end, which spares them scalar tail loops.
class Buffer {
 public:
  static constexpr size_t kAlignment = 64;
  static constexpr size_t kSlack = 64;

  Buffer() = default;
  /// Throws LIMIT_EXCEEDED or OUT_OF_MEMORY.
  explicit Buffer(int64_t bytes);

  size_t size() const { return size_; }
  uint8_t* data() const { return data_.get(); }
  Bytes bytes() const { return {data(), size_}; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }

  /// Makes room for `bytes`. Growing discards the contents and moves the data.
  void reserve(int64_t bytes);

 private:
  struct Free {
    void operator()(uint8_t* data) const;
  };

  std::unique_ptr<uint8_t, Free> data_;
  size_t size_ = 0;
};

}  // namespace ocellus
