#include "runtime/session.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/growth_limit.h"
#include "runtime/cut.h"
#include "runtime/formats.h"
#include "runtime/workload.h"

namespace ocellus {
namespace {

using telemetry::Status;

/// Stages that follow from data are dropped after this many runs without use, or they would
/// multiply with each further stage.
constexpr uint64_t kRunsToRemember = 16;

void reportFailedLoad(telemetry::Sink* sink, const Error& error) {
  const uint32_t code = error.code() == ErrorCode::Unsupported ? Status::kUnresolvedOperators : Status::kError;
  if (sink) sink->reportEvent("load", {.code = code});
}

}  // namespace

std::unique_ptr<Session> Session::load(Buffer file, SessionOptions options, ThreadPool& pool, telemetry::Sink* sink) {
  try {
    const Bytes bytes = file.bytes();
    options.import.file = std::make_shared<const Buffer>(std::move(file));
    // The zeros that stand in for weights have no file.
    options.fileBytes =
        options.import.onlyToInspect ? kMaxAllocation : std::ssize(bytes) + options.import.weights->totalBytes();
    const GrowthLimit limit(options.fileBytes);
    Model model = importModel(bytes, options.import);
    options.import = {};
    if (options.firstOperators) keepFirstOperators(model, *options.firstOperators);
    return std::make_unique<Session>(std::move(model), options, pool, sink);
  } catch (const Error& error) {
    reportFailedLoad(sink, error);
    throw;
  }
}

Session::Session(Model model, const SessionOptions& options, ThreadPool& pool, telemetry::Sink* sink)
    : model_(std::move(model)),
      pool_(pool),
      cpuOptions_(options.cpu),
      planner_({options.optimize, options.reuseBuffers, options.fileBytes}),
      main_(simplifiedMain()),
      states_(model_.states) {
  setSink(sink);
}

bool Session::gainsFromGpu() const {
  const GrowthLimit limit(planner_.fileBytes());
  return isWorthGpu(graph(), declaredArguments());
}

void Session::open(const std::optional<webgpu::Options>& gpu) {
  try {
    if (gpu) {
      ledger_ = std::make_unique<webgpu::Ledger>();
      planner_.setBackend(webgpu::makeBackend(pool_, cpuOptions_, *gpu, *ledger_));
    } else {
      moveToCpu();
    }
    if (planner_.sink) {
      planner_.sink->reportSettings("load", telemetry::InterpreterSettings{model_.format, graph().nodes.size()});
    }
    describeOutputs();
  } catch (const Error& error) {
    reportFailedLoad(planner_.sink, error);
    throw;
  }
  report("load", Status::kOk);
}

void Session::moveToCpu() {
  cancel();
  execution_.reset();
  bound_ = nullptr;
  Graph& restarted = main_.restart();
  planner_.setBackend(std::make_unique<cpu::CpuBackend>(pool_, cpuOptions_));
  ledger_ = nullptr;
  planner_.pack(restarted);
}

Procedure Session::simplifiedMain() {
  planner_.simplify(model_.graph);
  return Procedure(std::move(model_.graph));
}

std::vector<Tensor> Session::declaredArguments() const {
  std::vector<Shape> declared;
  declared.reserve(model_.inputs.size());
  for (const TensorInfo& input : model_.inputs) declared.push_back(input.shape);
  return argumentsFor(declared);
}

void Session::describeOutputs() {
  const std::vector<Tensor> arguments = declaredArguments();
  std::vector<Tensor> types;
  if (std::ranges::all_of(arguments, [](const Tensor& argument) { return isStatic(argument.shape()); })) {
    bound_ = main_.stageFor(arguments, planner_);
    types = bound_->resultTypes;
    hasStages_ = bound_->rest.has_value();
  } else {
    const Graph bound = planner_.bind(graph(), arguments);
    for (const ValueId output : bound.outputs) types.push_back(bound.tensor(output));
    hasStages_ = std::ranges::any_of(bound.nodes, [](const Node& node) { return node.op->isControl; });
  }
  for (size_t i = 0; i < model_.outputs.size(); ++i) {
    // What inference leaves open, the file may know.
    if (types[i].isOpaque()) continue;
    TensorInfo& output = model_.outputs[i];
    Shape inferred = types[i].shape();
    for (size_t axis = 0; axis < inferred.size() && output.shape.size() == inferred.size(); ++axis) {
      if (inferred[axis] == kUnknown) inferred[axis] = output.shape[axis];
    }
    output.dtype = types[i].dtype();
    output.shape = inferred;
  }
}

std::vector<Tensor> Session::argumentsFor(std::span<const Shape> shapes) const {
  std::vector<Tensor> arguments;
  arguments.reserve(shapes.size() + states_.size());
  for (size_t i = 0; i < shapes.size(); ++i) arguments.emplace_back(model_.inputs[i].dtype, shapes[i]);
  for (const Tensor& state : states_) arguments.push_back(state.borrowing(nullptr));
  return arguments;
}

void Session::checkShapes(std::span<const Shape> shapes) const {
  requireInput(shapes.size() == model_.inputs.size(), "the model has ", model_.inputs.size(), " inputs");
  for (size_t i = 0; i < shapes.size(); ++i) {
    const bool fits = std::ranges::equal(shapes[i], graph().shape(graph().inputs[i]), [](int64_t size, int64_t fixed) {
      return size >= 0 && (fixed == kUnknown || size == fixed);
    });
    if (fits) continue;
    fail(ErrorCode::InvalidInput, "the input '", model_.inputs[i].name, "' has the shape ", shapes[i],
         ", but the model takes ", model_.inputs[i].shape);
  }
}

std::span<const Tensor> Session::bind(std::span<const Shape> inputShapes) {
  cancel();
  execution_.reset();
  bound_ = nullptr;
  checkShapes(inputShapes);
  try {
    bound_ = main_.stageFor(argumentsFor(inputShapes), planner_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::InvalidModel) throw;
    std::string given;
    for (size_t i = 0; i < inputShapes.size(); ++i) {
      const TensorInfo& input = model_.inputs[i];
      if (inputShapes[i] == input.shape) continue;
      appendItem(given, text("'", input.name, "' as ", inputShapes[i], " (it declares ", input.shape, ")"));
    }
    fail(ErrorCode::InvalidInput, "the model cannot take ", given.empty() ? "these inputs" : given, ": ", error.what());
  }
  return std::span(bound_->placed.plan.inputs).first(inputShapes.size());
}

std::span<const Tensor> Session::outputs() const {
  requireInput(isFixed() || (execution_ && !running_), "the outputs are not known before a run");
  return std::span(execution_ && !isFixed() ? execution_->results() : bound_->placed.plan.outputs)
      .first(model_.outputs.size());
}

webgpu::Routes Session::routeOnDevice(std::span<const size_t> inputs, std::span<const size_t> outputs) {
  requireInput(bound_ && ledger_, "no plan is bound on the GPU");
  // The outputs of a first stage are not the model's.
  if (bound_->rest) outputs = {};
  return webgpu::routeOnDevice(bound_->placed.plan, inputs, outputs, *ledger_);
}

std::vector<const Plan*> Session::plans() const {
  std::vector<const Plan*> plans;
  if (execution_) {
    for (const auto& stage : execution_->visited()) plans.push_back(&stage->placed.plan);
  }
  if (plans.empty() && bound_) plans.push_back(&bound_->placed.plan);
  return plans;
}

void Session::start() {
  requireInput(bound_ && (isFixed() || !execution_), "no input shapes are bound");
  for (size_t i = 0; i < states_.size(); ++i) {
    std::copy_n(states_[i].data(), states_[i].byteSize(), bound_->placed.plan.inputs[model_.inputs.size() + i].data());
  }
  execution_.emplace(bound_, planner_, ++runs_);
}

void Session::finish() {
  // All are copied before any is replaced, so that a failure leaves them whole.
  std::vector<Tensor> next;
  for (const Tensor& state : std::span(execution_.value().results()).subspan(model_.outputs.size())) {
    next.push_back(state.clone());
  }
  states_ = std::move(next);
  if (bound_->rest && runs_ > kRunsToRemember) main_.forgetBefore(runs_ - kRunsToRemember);
}

Progress Session::advance(double milliseconds) {
  if (!running_) start();
  running_ = false;
  try {
    const Progress progress = execution_.value().advance(Deadline(milliseconds));
    running_ = progress != Progress::Done;
    if (running_) return progress;
    finish();
  } catch (const Error& error) {
    report("run", Status::kError);
    // What is planned in mid-run follows from the data.
    fail(error.code() == ErrorCode::InvalidModel ? ErrorCode::InvalidInput : error.code(), error.what());
  }
  report("run", Status::kOk);
  return Progress::Done;
}

void Session::cancel() {
  if (running_) report("run", Status::kCancelled);
  running_ = false;
  if (ledger_) ledger_->bypassed.clear();
}

void Session::reset() {
  planner_.resetVariables();
  if (states_.empty()) return;
  states_ = model_.states;
  execution_.reset();
  bound_ = nullptr;
}

void Session::report(std::string_view event, uint32_t code) const {
  if (planner_.sink) planner_.sink->reportEvent(event, {.code = code});
}

}  // namespace ocellus
