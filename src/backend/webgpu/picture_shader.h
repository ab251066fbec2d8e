// A Preprocessor's work as one dispatch, with a thread for each pixel of the tensor.
#pragma once

#include <optional>
#include <string>

#include "image/preprocessor.h"

namespace ocellus::webgpu {

/// Binding 0 is the first 256 bytes of `table` as uniforms, 1 is all of it, 2 the picture and 3 the tensor.
/// The grid's third axis counts regions, from the one that the table's first number names.
struct PictureShader {
  /// It depends on no size or option but the kind of sampler.
  std::string code;
  std::vector<int32_t> table;
  std::array<uint32_t, 2> grid;
};

/// The picture is its bytes in a buffer, or an rgba8unorm texture. Nothing where a single thread would take too long.
std::optional<PictureShader> shaderFor(const image::Preprocessor& preprocessor, bool isTexture);

}  // namespace ocellus::webgpu
