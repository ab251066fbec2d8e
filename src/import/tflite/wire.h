#pragma once

#include <climits>

#include "import/flatbuffer_views.h"

// POSIX has a macro with the name of this operator.
#undef ARG_MAX
#include "tflite_generated.h"
