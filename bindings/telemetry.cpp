#include "telemetry.h"

namespace ocellus::bindings {
namespace {

val settingsToJs(const telemetry::Settings& settings) {
  val data = val::object();
  if (const auto* interpreter = std::get_if<telemetry::InterpreterSettings>(&settings)) {
    data.set("format", toJs(interpreter->format));
    data.set("nodes", interpreter->nodes);
  } else if (const auto* cpu = std::get_if<telemetry::CpuSettings>(&settings)) {
    data.set("threads", cpu->threads);
    data.set("relaxedSimd", cpu->relaxedSimd);
    data.set("steps", cpu->steps);
    data.set("arenaBytes", cpu->arenaBytes);
    data.set("fallbacks", toJsArray(cpu->fallbacks, [](const std::string& node) { return toJs(node); }));
  } else if (const auto* gpu = std::get_if<telemetry::WebGpuSettings>(&settings)) {
    data.set("precision", toJs(gpu->float16 ? "float16" : "float32"));
    data.set("kernels", toJsArray(gpu->kernels, [](std::string_view kernel) { return toJs(kernel); }));
    data.set("submits", gpu->submits);
    data.set("onCpu", toJsArray(gpu->onCpu, [](const std::string& node) { return toJs(node); }));
  }
  return data;
}

val eventToJs(const telemetry::Event& event) {
  val result = val::object();
  result.set("kind", val(event.settings ? "settings" : (event.code ? "status" : "operator")));
  result.set("name", toJs(event.name));
  result.set("source", toJs(telemetry::sourceName(event.source)));
  if (event.settings) result.set("data", settingsToJs(*event.settings));
  if (event.code) result.set("code", *event.code);
  if (event.step) {
    result.set("index", event.step->index);
    result.set("subgraph", event.step->subgraph);
  }
  if (event.microseconds) result.set("microseconds", *event.microseconds);
  return result;
}

}  // namespace

val takeEvents(telemetry::Recorder& recorder) { return toJsArray(recorder.take(), eventToJs); }

}  // namespace ocellus::bindings
