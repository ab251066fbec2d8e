#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace ocellus {

inline constexpr size_t kMaxRank = 8;

/// One integer per axis, stored inline: a shape, strides, a permutation or a set of axes.
class Dims {
 public:
  Dims() = default;
  /// Inlined, so that the many short lists travel as arguments and not through memory.
  [[gnu::always_inline]] Dims(std::initializer_list<int64_t> values)
      : Dims(values.size() == 1   ? of(values.begin()[0])
             : values.size() == 2 ? of(values.begin()[0], values.begin()[1])
                                  : Dims(std::span(values.begin(), values.size()))) {}
  explicit Dims(std::span<const int64_t> values);

  static Dims filled(size_t count, int64_t value);
  /// first, first + 1, ..., last - 1.
  static Dims range(size_t first, size_t last);

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  /// Ranks come from files, so these and `slice` throw INVALID_MODEL for an axis that is not there.
  int64_t operator[](size_t i) const { return values_[checked(i)]; }
  int64_t& operator[](size_t i) { return values_[checked(i)]; }
  int64_t back() const { return (*this)[size_ - 1]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + size_; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return values_.data() + size_; }

  /// Throws LIMIT_EXCEEDED past kMaxRank.
  void append(int64_t value);
  void append(const Dims& more);
  Dims slice(size_t first, size_t last) const;
  bool contains(int64_t value) const;
  /// Element i of the result is `(*this)[order[i]]`.
  Dims permuted(const Dims& order) const;

  bool operator==(const Dims& other) const;

 private:
  size_t checked(size_t i) const { return i < size_ ? i : (rejectAxis(), 0); }
  [[noreturn]] void rejectAxis() const;
  static Dims of(int64_t only);
  static Dims of(int64_t first, int64_t second);

  std::array<int64_t, kMaxRank> values_{};
  size_t size_ = 0;
};

void appendText(std::string& out, const Dims& dims);

bool isIdentity(const Dims& permutation);
Dims inverse(const Dims& permutation);

}  // namespace ocellus
