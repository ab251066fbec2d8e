// A sequence exists only while a graph is built: it is a list of values, which operators on
// sequences take apart and put together. By the time that a plan runs, only the elements are left.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kSequence;

/// An optional is a sequence of no element or one.
enum class SequenceKind : uint8_t { List, Optional };

ValueId sequence(Builder& b, Values elements, SequenceKind kind = SequenceKind::List);

/// Nothing for a tensor, and for a value that is still opaque.
std::optional<SequenceKind> sequenceKind(const Graph& graph, ValueId value);

/// Throws NotYetKnown while the value is opaque, and INVALID_MODEL for a tensor.
Values elementsOf(const Builder& b, ValueId value);

/// Throws LIMIT_EXCEEDED for a sequence that is too long to write out.
void checkSequenceLength(int64_t count);
/// Into parts of one length, of which the last may be shorter. Throws NotYetKnown while the axis is open.
Values splitByLength(Builder& b, ValueId x, int64_t axis, int64_t length, bool keepAxis);

}  // namespace ocellus::ops
