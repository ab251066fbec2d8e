#pragma once

#include "import/tflite/operator.h"

namespace ocellus::tflite {

/// What an operator does with numbers that are quantised or complex.
enum class Treatment : uint8_t {
  /// It has no quantised form.
  None,
  /// Passes them through subgraphs or variables.
  Carries,
  /// Rearranges them, whatever they stand for.
  Moves,
  /// Picks among stored integers or blends them, as if all were on the steps of the output.
  Blends,
  /// Works on the stored integers, and ignores their scales.
  Reinterprets,
  /// Gives positions, sizes, truths or floats.
  Inspects,
  /// Computes on real numbers, and rounds.
  Computes,
  /// The same, and it also takes quantised weights between float activations.
  Weighs,
};

Treatment treatmentOf(const Op& op);
bool takesComplexNumbers(const Op& op);

}  // namespace ocellus::tflite
