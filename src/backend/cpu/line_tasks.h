// Dividing the work of a kernel that runs along one axis.
#pragma once

#include "backend/cpu/lowering.h"
#include "ops/checks.h"

namespace ocellus::cpu {

/// The first input around the attribute "axis".
inline AxisSplit splitAtAxis(const Call& call) { return {call.shape(0), ops::axisOf(call), ops::axisOf(call) + 1}; }

/// Divides [outer, size, inner] into tasks: by `outer`, or by `inner` where `outer` is too short.
struct LineTasks {
  LineTasks(const Lowering& lowering, const AxisSplit& split, double cyclesPerValue)
      : outer(lowering.split(split.outer, static_cast<double>(split.size * split.inner) * cyclesPerValue)),
        inner(split.inner,
              lowering.tasksFor(static_cast<double>(lowering.call.input(0).count()) * cyclesPerValue) / outer.count(),
              16) {}

  size_t count() const { return outer.count() * inner.count(); }

  struct Part {
    size_t firstOuter;
    size_t outers;
    size_t firstInner;
    size_t inners;

    /// Where it starts in a tensor of [outer, size, inner].
    size_t offset(size_t size, size_t inner) const { return firstOuter * size * inner + firstInner; }
  };

  Part part(size_t task) const {
    const size_t o = task / inner.count();
    const size_t i = task % inner.count();
    return {outer.first(o), outer.length(o), inner.first(i), inner.length(i)};
  }

  Blocks outer;
  Blocks inner;
};

}  // namespace ocellus::cpu
