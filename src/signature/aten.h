#pragma once

#include "signature/schema_info.h"

namespace ocellus {

/// The effects of PyTorch's operators that their signatures do not show; none for other operators.
ConditionalEffects atenEffects(const Signature& signature);

}  // namespace ocellus
