// Converting pictures, and painting on them. A picture is a tensor of bytes whose pixels are
// interleaved, even where its shape names the channels first.
#pragma once

#include "image/image_process.h"
#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kImageProcess;
extern const Operator kDraw;

/// `shape` is the rows, columns and channels of the result. Every picture of the batch is converted.
ValueId imageProcess(Builder& b, ValueId pictures, const image::ProcessConfig& config, const Dims& shape,
                     bool channelsFirst);

/// A copy of the pictures with spans painted on the first: see image::drawSpans. The copy is what
/// kDraw writes, so that no input or constant of the model changes.
ValueId drawOnCopy(Builder& b, ValueId pictures, ValueId spans, ValueId color, bool channelsFirst);

}  // namespace ocellus::ops
