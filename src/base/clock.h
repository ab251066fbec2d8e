// The clocks. Those of std::chrono would bring printf and the system's error texts into the download.
#pragma once

#include <cstdint>

namespace ocellus {

/// Since 1970.
int64_t wallNanoseconds();
/// Since any fixed moment.
int64_t steadyNanoseconds();

}  // namespace ocellus
