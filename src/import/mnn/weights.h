#pragma once

#include "import/mnn/operator.h"

namespace ocellus::mnn {

bool hasExternalWeights(const wire::Op& op);
/// MNN's benchmark files leave them out.
bool lacksWeights(const wire::Op& op);

enum class WeightUse : uint8_t {
  Floats,
  /// Of a matrix product with float activations: few bits stay packed.
  Product,
  /// With quantised activations: levels stay levels, where whole zero points describe them.
  Integers,
};

/// Weights in any of the format's encodings, as floats [outputs, the rest].
ValueId decodeWeights(const Op& op, const flatbuffers::Vector<float>* plain, const wire::EncodedWeights* encoded,
                      const External* external, int64_t outputs, WeightUse use = WeightUse::Floats);
/// The same weights as the Int8 vector that they are stored as.
Tensor decodeLevels(const Op& op, const wire::EncodedWeights& encoded, const External* external);
/// kNone if there is none.
ValueId decodeBias(const Op& op, const wire::Conv& conv);

Tensor decodeBlob(const Op& op, const wire::Blob& blob);

}  // namespace ocellus::mnn
