#include "ops/window.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

/// Keeps all window arithmetic far from overflow.
constexpr int64_t kMaxWindowNumber = 1 << 24;

void checkNumbers(const Dims& numbers, size_t axes, int64_t least, const char* what) {
  require(numbers.size() == axes, "the ", what, " ", numbers, " is not valid for ", axes, " axes");
  for (const int64_t number : numbers) {
    require(number >= least, "the ", what, " ", numbers, " is not valid");
    if (number > kMaxWindowNumber) {
      fail(ErrorCode::LimitExceeded, "the ", what, " ", numbers, " is over the limit of ", kMaxWindowNumber);
    }
  }
}

}  // namespace

int64_t WindowAxis::tapsBelow(int64_t window, int64_t limit) const {
  return std::min(kernel, ceilDivide(std::max<int64_t>(limit - position(window, 0), 0), dilation));
}

InsideTaps WindowAxis::insideTaps(int64_t window) const {
  const int64_t first = tapsBelow(window, 0);
  return {first, tapsBelow(window, input) - first};
}

Attributes Window::attributes(const Attributes& more) const {
  Attributes all{strides, dilations, attribute(padding), before, after};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

void Window::check(size_t axes) const {
  checkNumbers(strides, axes, 1, "stride");
  checkNumbers(dilations, axes, 1, "dilation");
  checkNumbers(before, axes, 0, "padding");
  checkNumbers(after, axes, 0, "padding");
}

WindowAxes declaredWindow(const Call& call, const Dims& kernel) {
  requireRank(call.input(0), 4, "the input");
  checkNumbers(kernel, 2, 1, "kernel size");
  const Window window{call.dims("strides"), call.dims("dilations"), {}, call.dims("before"), call.dims("after")};
  window.check(2);
  WindowAxes axes{};
  for (size_t i = 0; i < 2; ++i) {
    axes[i] = {call.shape(0)[i + 1], kUnknown,         kernel[i],      window.strides[i],
               window.dilations[i],  window.before[i], window.after[i]};
    if (axes[i].input != kUnknown) toSize(axes[i].input);
  }
  return axes;
}

void splitPadding(WindowAxis& axis, int64_t total, Padding padding) {
  const int64_t amount = std::max<int64_t>(total, 0);
  axis.before = padding == Padding::SameUpper ? amount / 2 : amount - amount / 2;
  axis.after = amount - axis.before;
}

WindowAxes slideWindow(const Call& call, const Dims& kernel, Rounding rounding, bool shrink) {
  WindowAxes axes = declaredWindow(call, kernel);
  const auto padding = call.choice<Padding>("padding");
  for (WindowAxis& axis : axes) {
    if (axis.input == kUnknown) continue;
    if (padding != Padding::Explicit) {
      axis.output = ceilDivide(axis.input, axis.stride);
      splitPadding(axis, (axis.output - 1) * axis.stride + axis.span() - axis.input, padding);
      continue;
    }
    int64_t room = axis.input + axis.before + axis.after - axis.span();
    if (shrink) room = std::max<int64_t>(room, 0);
    if (rounding != Rounding::Floor) room += axis.stride - 1;
    require(room >= 0, "a window of ", axis.span(), " does not fit in a size of ", axis.input);
    axis.output = room / axis.stride + 1;
    if (rounding == Rounding::CeilInside && axis.position(axis.output - 1, 0) >= axis.input) --axis.output;
  }
  return axes;
}

}  // namespace ocellus::ops
