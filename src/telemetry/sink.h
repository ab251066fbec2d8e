// Telemetry, after TFLite's. Events go to a sink that the embedder supplies, and nowhere else.
// With no sink, reporting costs one null check.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ocellus::telemetry {

/// The numbers are TFLite's for the interpreter, a custom delegate and the GPU.
enum class Source : uint8_t { Interpreter = 1, Cpu = 2, WebGpu = 3 };
std::string_view sourceName(Source source);

struct Status {
  /// The interpreter's codes, as in TfLiteStatus.
  static constexpr uint32_t kOk = 0;
  static constexpr uint32_t kError = 1;
  static constexpr uint32_t kUnresolvedOperators = 7;
  static constexpr uint32_t kCancelled = 8;

  Source source = Source::Interpreter;
  uint32_t code = kOk;

  /// The source is the upper half.
  uint64_t packed() const { return uint64_t{static_cast<uint32_t>(source)} << 32 | code; }
};

struct InterpreterSettings {
  std::string_view format;
  /// In the graph after the passes at load.
  size_t nodes;
};

/// Reported for each new plan.
struct CpuSettings {
  size_t threads;
  bool relaxedSimd;
  size_t steps;
  size_t arenaBytes;
  /// The operators that run on reference code.
  std::vector<std::string> fallbacks;
};

/// Reported for each new plan.
struct WebGpuSettings {
  bool float16;
  /// One for each dispatch.
  std::vector<std::string_view> kernels = {};
  size_t submits = 0;
  /// The operators that have no shader.
  std::vector<std::string> onCpu = {};
};

using Settings = std::variant<InterpreterSettings, CpuSettings, WebGpuSettings>;
Source sourceOf(const Settings& settings);

/// A step of a plan.
struct OperatorId {
  /// Lives as long as the program.
  std::string_view kernel;
  Source source;
  uint32_t index;
  uint32_t subgraph = 0;
};

/// Called only on the thread that drives the session. Names live as long as the program.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void reportEvent(std::string_view name, Status status) = 0;
  virtual void reportOperatorEvent(const OperatorId& id, Status status) = 0;
  virtual void reportSettings(std::string_view name, const Settings& settings) = 0;
  /// Returns a handle for `endOperator`.
  virtual uint32_t beginOperator(const OperatorId& id) = 0;
  virtual void endOperator(uint32_t handle) = 0;
  /// For a time that was measured elsewhere, as a GPU's is.
  virtual void reportMeasuredOperator(const OperatorId& id, double microseconds) = 0;
};

}  // namespace ocellus::telemetry
