#include "webgpu.h"

namespace ocellus::bindings {
namespace {

val bufferToJs(const webgpu::DeviceBuffer& buffer) {
  val result = val::object();
  result.set("id", buffer.id);
  result.set("bytes", buffer.bytes);
  result.set("isConstant", buffer.fill != nullptr);
  return result;
}

val transferToJs(const webgpu::Transfer& transfer) {
  val result = val::object();
  result.set("buffer", bufferToJs(*transfer.buffer));
  result.set("address", addressOf(transfer.words.data()));
  result.set("bytes", transfer.words.byteSize());
  return result;
}

val dispatchToJs(const webgpu::Dispatch& dispatch) {
  const auto number = [](auto value) { return val(value); };
  val result = val::object();
  result.set("code", toJs(dispatch.code));
  result.set("uniforms", toJsArray(dispatch.uniforms, number));
  result.set("grid", toJsArray(dispatch.grid, number));
  result.set("bindings", toJsArray(dispatch.bindings, [](const webgpu::Binding& binding) {
               val entry = bufferToJs(*binding.buffer);
               entry.set("isWritten", binding.isWritten);
               return entry;
             }));
  return result;
}

val routeToJs(const webgpu::Route& route) {
  val result = val::object();
  result.set("batch", route.batch);
  result.set("index", route.port.index);
  result.set("transfer", route.port.transfer);
  result.set("offset", route.port.offset);
  result.set("bytes", route.port.bytes);
  result.set("replacesTransfer", route.replacesTransfer);
  return result;
}

}  // namespace

val routesToJs(const webgpu::Routes& routes) {
  val result = val::object();
  result.set("inputs", toJsArray(routes.inputs, routeToJs));
  result.set("outputs", toJsArray(routes.outputs, routeToJs));
  return result;
}

val batchToJs(const webgpu::Batch& batch) {
  val result = val::object();
  result.set("uploads", toJsArray(batch.uploads, transferToJs));
  result.set("dispatches", toJsArray(batch.dispatches, dispatchToJs));
  result.set("readbacks", toJsArray(batch.readbacks, transferToJs));
  return result;
}

}  // namespace ocellus::bindings
