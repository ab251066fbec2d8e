// Running graphs and model files in tests.
#pragma once

#include "ops/builder.h"
#include "runtime/session.h"
#include "support/tensors.h"

namespace ocellus::test {

using Tensors = std::vector<Tensor>;

/// A pool with two helper threads, which live as long as the tests.
ThreadPool& sharedPool();

/// Adds nodes, given the graph's inputs, and returns its outputs.
using GraphRecipe = FunctionRef<Values(Builder& b, const Values& inputs)>;

/// The inputs have the types and shapes of `inputs`.
Graph graphOf(const Tensors& inputs, GraphRecipe recipe);
std::unique_ptr<Session> sessionOf(Graph graph, const SessionOptions& options = {}, telemetry::Sink* sink = nullptr);
std::unique_ptr<Session> loadBytes(Bytes file, const SessionOptions& options = {});

/// The graph as it was built, on the operators' reference code.
SessionOptions referenceOptions();

Tensors runOn(Session& session, const Tensors& inputs);
/// The kernel of each step of the bound plan.
std::vector<std::string> kernelsOf(const Session& session);

}  // namespace ocellus::test
