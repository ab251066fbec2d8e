// Where each value of a graph with static shapes lives.
#pragma once

#include "base/function_ref.h"
#include "graph/graph.h"

namespace ocellus {

/// A value is part or all of the storage of its root: itself, the value that it is a view of, or
/// the concatenation that it is written straight into.
struct Placement {
  ValueId root;
  /// In bytes, from the start of the root.
  int64_t offset;
  /// See `pitchedStrides`.
  int64_t pitch;
};

/// Whether a backend can run the node on inputs and an output that are not dense.
using AcceptsPitch = FunctionRef<bool(const Node&)>;

/// One entry for each value. Only what a signature says may alias becomes a view.
std::vector<Placement> placeValues(const Graph& graph, AcceptsPitch acceptsPitch);

CallStrides stridesOf(const Graph& graph, const std::vector<Placement>& placements, const Node& node);

/// The regions of a data movement that are neither empty nor in place already.
std::vector<Region> regionsToCopy(const Graph& graph, const std::vector<Placement>& placements, const Node& node);

/// A root that is no constant or variable and has no storage, and so needs room in the arena.
struct Allocation {
  ValueId root;
  int64_t bytes;
  /// The first and last nodes that touch it. Outputs last until `nodes.size()`.
  size_t firstUse;
  size_t lastUse;
};

enum class Processor : uint8_t { None, Cpu, Gpu };

struct MemoryPlan {
  std::vector<Placement> placements;
  std::vector<Allocation> allocations;
  /// By root value; -1 for those outside the arena.
  std::vector<int64_t> arenaOffsets;
  int64_t arenaBytes = 0;
  /// By node, for a backend that has the choice.
  std::vector<Processor> runsOn;
};

/// Whether a backend's code for the node lets its output be an input of the same type and shape.
using WorksInPlace = bool (*)(const Node&);

/// With `reuse`, allocations that are never live together share memory, and a node that works in
/// place takes over an input that it is the last to read.
MemoryPlan planMemory(const Graph& graph, AcceptsPitch acceptsPitch, bool reuse = true,
                      WorksInPlace worksInPlace = nullptr);
/// The same for given placements, and only for the roots that `needsRoom`.
MemoryPlan planArena(const Graph& graph, std::vector<Placement> placements, FunctionRef<bool(ValueId)> needsRoom,
                     bool reuse);

}  // namespace ocellus
