#pragma once

#include "guard.h"
#include "telemetry/recorder.h"

namespace ocellus::bindings {

/// Empties the recorder into an array of events as users see them.
val takeEvents(telemetry::Recorder& recorder);

}  // namespace ocellus::bindings
