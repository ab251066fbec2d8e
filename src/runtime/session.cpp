#include "runtime/session.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "passes/passes.h"
#include "runtime/formats.h"

namespace ocellus {
namespace {

using telemetry::Status;

constexpr size_t kMaxPlans = 4;

bool hasInputShapes(const Plan& plan, std::span<const Shape> shapes) {
  return std::ranges::equal(plan.inputs, shapes, {}, &Tensor::shape);
}

}  // namespace

std::unique_ptr<Session> Session::load(Buffer file, const SessionOptions& options, ThreadPool& pool,
                                       telemetry::Sink* sink) {
  try {
    Model model = importModel(file.bytes(), options.import);
    file = Buffer();
    auto session = std::make_unique<Session>(std::move(model), options, pool, sink);
    session->report("load", Status::kOk);
    return session;
  } catch (const Error& error) {
    const uint32_t code = error.code() == ErrorCode::Unsupported ? Status::kUnresolvedOperators : Status::kError;
    if (sink) sink->reportEvent("load", {.code = code});
    throw;
  }
}

Session::Session(Model model, const SessionOptions& options, ThreadPool& pool, telemetry::Sink* sink)
    : model_(std::move(model)), options_(options), sink_(sink), backend_(cpu::makeBackend(pool, options.cpu)) {
  Graph& graph = model_.graph;
  if (options.optimize) graph = simplifyModel(std::move(graph));
  backend_->prepare(graph);
  for (const Value& value : graph.values) {
    if (value.variable) variables_.push_back(value.variable);
  }
  if (sink_) {
    sink_->reportSettings("load", telemetry::InterpreterSettings{model_.format, graph.nodes.size()});
  }

  std::vector<Shape> declared;
  declared.reserve(model_.inputs.size());
  for (const TensorInfo& input : model_.inputs) declared.push_back(input.shape);
  const Graph specialized = bindShapes(graph, declared, options.optimize);
  for (size_t i = 0; i < model_.outputs.size(); ++i) {
    // Where inference leaves a size open, the file may know it.
    Shape inferred = specialized.shape(specialized.outputs[i]);
    const Shape& stated = model_.outputs[i].shape;
    for (size_t axis = 0; axis < inferred.size() && stated.size() == inferred.size(); ++axis) {
      if (inferred[axis] == kUnknown) inferred[axis] = stated[axis];
    }
    model_.outputs[i].shape = inferred;
  }
  if (std::ranges::all_of(declared, isStatic)) current_ = &addPlan(specialized);
}

void Session::checkShapes(std::span<const Shape> shapes) const {
  requireInput(shapes.size() == model_.inputs.size(), "the model has ", model_.inputs.size(), " inputs");
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Shape& accepted = model_.graph.shape(model_.graph.inputs[i]);
    const bool fits = std::ranges::equal(shapes[i], accepted, [](int64_t size, int64_t fixed) {
      return size >= 0 && (fixed == kUnknown || size == fixed);
    });
    requireInput(fits, "the input '", model_.inputs[i].name, "' has the shape ", shapes[i], ", but the model takes ",
                 model_.inputs[i].shape);
  }
}

Graph Session::specialize(std::span<const Shape> shapes) const {
  try {
    return bindShapes(model_.graph, shapes, options_.optimize);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::InvalidModel) throw;
    std::string given;
    for (size_t i = 0; i < shapes.size(); ++i) {
      const TensorInfo& input = model_.inputs[i];
      if (shapes[i] != input.shape)
        appendItem(given, text("'", input.name, "' as ", shapes[i], " (it declares ", input.shape, ")"));
    }
    fail(ErrorCode::InvalidInput, "the model cannot take ", given, ": ", error.what());
  }
}

const Plan& Session::bind(std::span<const Shape> inputShapes) {
  cancel();
  current_ = nullptr;
  const auto found = std::ranges::find_if(plans_, [&](const auto& plan) { return hasInputShapes(*plan, inputShapes); });
  if (found != plans_.end()) {
    std::rotate(found, found + 1, plans_.end());
  } else {
    checkShapes(inputShapes);
    addPlan(specialize(inputShapes));
  }
  current_ = plans_.back().get();
  return *current_;
}

const Plan& Session::addPlan(const Graph& specialized) {
  for (const Node& node : specialized.nodes) {
    for (const ValueId output : node.outputs) {
      if (!isStatic(specialized.shape(output))) {
        unsupported(specialized.describe(node.origins), " has a shape that depends on data, which is not supported");
      }
      specialized.tensor(output).byteSize();  // Refuses a huge tensor before any table is made for it.
    }
  }
  auto plan = std::make_unique<Plan>();
  plan->graph = options_.optimize ? optimizeForShapes(specialized) : specialized;
  const MemoryPlan memory = planMemory(
      plan->graph, [&](const Node& node) { return backend_->acceptsPitch(plan->graph, node); }, options_.reuseBuffers);

  // Earlier plans survive only if the arena stays put and nothing fails. Until then they are kept
  // alive, so that the new one can take over the weights that were derived for them.
  std::vector<std::unique_ptr<Plan>> earlier = std::exchange(plans_, {});
  const bool keepEarlier = backend_->hasRoomFor(memory);
  backend_->compile(*plan, memory);
  if (keepEarlier) plans_ = std::move(earlier);
  if (plans_.size() == kMaxPlans) plans_.erase(plans_.begin());
  if (sink_) sink_->reportSettings("plan", backend_->settingsOf(*plan));
  return *plans_.emplace_back(std::move(plan));
}

Progress Session::advance(double milliseconds) {
  requireInput(current_ != nullptr, "no input shapes are bound");
  Run run = run_.value_or(Run(*current_));
  run_.reset();
  try {
    if (run.advance(milliseconds, sink_) == Progress::Yielded) {
      run_ = run;
      return Progress::Yielded;
    }
  } catch (const Error&) {
    report("run", Status::kError);
    throw;
  }
  report("run", Status::kOk);
  return Progress::Done;
}

void Session::cancel() {
  if (run_) report("run", Status::kCancelled);
  run_.reset();
}

void Session::reset() {
  for (const auto& variable : variables_) {
    std::memcpy(variable->current.data(), variable->initial.data(), variable->initial.byteSize());
  }
}

void Session::report(std::string_view event, uint32_t code) const {
  if (sink_) sink_->reportEvent(event, {.code = code});
}

}  // namespace ocellus
