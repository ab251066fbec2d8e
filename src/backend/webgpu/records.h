// What the backend hands to the executor, which owns the device: plain data, and no WebGPU objects.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace ocellus::webgpu {

struct DeviceBuffer {
  uint32_t id;
  size_t bytes;
  /// Writes the contents of a constant buffer, again after a device is lost. Null for all others.
  std::function<void(uint8_t*)> fill;
};

struct Binding {
  std::shared_ptr<const DeviceBuffer> buffer;
  bool isWritten;
};

struct Dispatch {
  /// WGSL. Binding 0 is the uniforms, and `bindings` follow. Equal text means one pipeline.
  std::string code;
  std::vector<int32_t> uniforms;
  std::vector<Binding> bindings;
  std::array<uint32_t, 2> grid;
};

/// A copy between the start of a buffer and the engine's memory.
struct Transfer {
  std::shared_ptr<const DeviceBuffer> buffer;
  /// As the device holds it, where no element is narrower than 32 bits.
  Tensor words;
  /// As the CPU holds it: the same memory, unless its elements are narrower.
  Tensor host;
};

/// An input or output of a plan that the CPU has no other use for, so that it can stay on the device.
struct Port {
  /// Among the plan's inputs or outputs.
  size_t index;
  /// Among the batch's uploads or readbacks. Several outputs may lie in one.
  size_t transfer;
  /// As the device holds it.
  size_t offset;
  size_t bytes;
};

/// One submit: the uploads, the dispatches in order, and the readbacks.
struct Batch {
  uint32_t id;
  std::vector<Transfer> uploads;
  std::vector<Dispatch> dispatches;
  std::vector<Transfer> readbacks;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

}  // namespace ocellus::webgpu
