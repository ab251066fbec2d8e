#pragma once

#include "import/tflite/operator.h"
#include "ops/window.h"

namespace ocellus::tflite {

/// From any table of options with a padding rule and two strides.
template <class Options>
ops::Window windowOf(const Options& options) {
  ops::Window window{.strides = {options.stride_y(), options.stride_x()}};
  if (options.padding() == wire::PadRule::Same) window.padding = ops::Padding::SameUpper;
  if constexpr (requires { options.dilation_x(); }) window.dilations = {options.dilation_y(), options.dilation_x()};
  return window;
}

}  // namespace ocellus::tflite
