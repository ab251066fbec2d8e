#include "telemetry/sink.h"

namespace ocellus::telemetry {

std::string_view sourceName(Source source) {
  if (source == Source::Interpreter) return "interpreter";
  return source == Source::Cpu ? "cpu" : "webgpu";
}

Source sourceOf(const Settings& settings) {
  if (std::holds_alternative<WebGpuSettings>(settings)) return Source::WebGpu;
  return std::holds_alternative<CpuSettings>(settings) ? Source::Cpu : Source::Interpreter;
}

}  // namespace ocellus::telemetry
