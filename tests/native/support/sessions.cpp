#include "support/sessions.h"

#include <algorithm>
#include <thread>

namespace ocellus::test {

ThreadPool& sharedPool() {
  struct Served {
    ThreadPool pool;
    std::jthread first{[this] { pool.serve(1); }};
    std::jthread second{[this] { pool.serve(2); }};

    ~Served() { pool.stop(); }
  };
  static Served served;
  return served.pool;
}

Graph graphOf(const Tensors& inputs, GraphRecipe recipe) {
  Graph graph;
  Builder b(graph);
  for (const Tensor& input : inputs) b.input(input);
  graph.outputs = recipe(b, graph.inputs);
  return graph;
}

std::unique_ptr<Session> sessionOf(Graph graph, const SessionOptions& options, telemetry::Sink* sink) {
  Model model{.format = "test"};
  for (const ValueId id : graph.inputs)
    model.inputs.push_back({text("input", id), graph.tensor(id).dtype(), graph.shape(id)});
  for (const ValueId id : graph.outputs) model.outputs.push_back({text("output", id), graph.tensor(id).dtype()});
  model.graph = std::move(graph);
  auto session = std::make_unique<Session>(std::move(model), options, sharedPool(), sink);
  session->open();
  return session;
}

std::unique_ptr<Session> loadBytes(Bytes file, const SessionOptions& options) {
  Buffer buffer(std::ssize(file));
  std::ranges::copy(file, buffer.data());
  auto session = Session::load(std::move(buffer), options, sharedPool(), nullptr);
  session->open();
  return session;
}

SessionOptions referenceOptions() { return {.cpu = {.referenceOnly = true}, .optimize = false, .reuseBuffers = false}; }

Tensors runOn(Session& session, const Tensors& inputs) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.push_back(input.shape());
  const std::span<const Tensor> places = session.bind(shapes);
  for (size_t i = 0; i < inputs.size(); ++i) {
    require(inputs[i].dtype() == places[i].dtype(), "the test passes ", inputs[i], " for ", places[i]);
    std::copy_n(inputs[i].data(), inputs[i].byteSize(), places[i].data());
  }
  session.advance();
  Tensors outputs;
  for (const Tensor& output : session.outputs()) outputs.push_back(output.clone());
  return outputs;
}

std::vector<std::string> kernelsOf(const Session& session) {
  std::vector<std::string> kernels;
  for (const Plan* plan : session.plans()) {
    for (const auto& step : plan->steps) kernels.emplace_back(step->kernel);
  }
  return kernels;
}

}  // namespace ocellus::test
