// Graph passes. None of them looks at an operator's name to learn its effects: what may be moved,
// merged or dropped comes from the signatures, through AliasAnalysis.
#pragma once

#include <span>

#include "graph/graph.h"

namespace ocellus {

/// Once, at load, while sizes may be unknown: everything that changes weights.
Graph simplifyModel(Graph graph);
/// For each plan, after `bindInputs`: all that gains from static shapes. Leaves weights alone.
Graph optimizeForShapes(const Graph& graph);

/// Gives the inputs these types, and the data of those that have any, and infers all else. Shape
/// arithmetic folds away, and control nodes give way to what they stand for where enough is known.
/// With `simplify`, equal nodes are merged and local rules applied as well.
Graph bindInputs(const Graph& graph, std::span<const Tensor> inputs, bool simplify);

/// Turns float operators between `dequantize` and `quantize` into integer ones, keeps narrow weights
/// packed where they are multiplied or gathered, and widens the rest. It must come before any other
/// pass that rebuilds the graph, since that would widen them all.
void useIntegers(Graph& graph);
/// Pushes transposes through the operators that do not care about the order of axes, until they
/// cancel. This is what makes a channels-first model run channels-last.
Graph cancelTransposes(const Graph& graph);
/// Moves zero padding into the convolution that follows it.
void foldPads(Graph& graph);
/// Moves constant per-channel factors and offsets, such as a batch norm, into the weights before them.
void foldScales(Graph& graph);
/// Moves a 1×1 convolution above the resize that enlarges its input. The shapes must be static.
void projectBeforeResizing(Graph& graph);
/// Lets attention read its heads where they are made, past the copies and constant factors between.
void readHeadsInPlace(Graph& graph);
/// Joins elementwise nodes into programs, and programs onto the anchors that feed them.
void fuse(Graph& graph);
/// Drops the nodes that neither reach an output nor write, and frees constants that nothing uses.
void removeDeadCode(Graph& graph);

}  // namespace ocellus
