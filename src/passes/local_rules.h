#pragma once

#include "ops/builder.h"

namespace ocellus {

/// Returns a cheaper value that equals `value`, or `value` itself. Its node must not be pinned.
ValueId applyLocalRules(Builder& b, ValueId value);

}  // namespace ocellus
