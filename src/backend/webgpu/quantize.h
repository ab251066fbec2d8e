#pragma once

#include "backend/webgpu/shader.h"

namespace ocellus::webgpu {

/// The i32 that the call's ByteResult makes of an f32.
std::string byteResultOf(Shader& shader, const Call& call, std::string_view number);

}  // namespace ocellus::webgpu
