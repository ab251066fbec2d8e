// C++ exceptions must not cross into JavaScript, which would leave the C++ stack unwound only in
// part. A guarded call hands its error to a handler and returns; npm/engine then throws it.
#pragma once

#include <emscripten/val.h>

#include "base/function_ref.h"
#include "base/thread_pool.h"
#include "tensor/dims.h"

namespace ocellus::bindings {

using emscripten::val;

void guard(FunctionRef<void()> body);
/// Gives `undefined` after an error.
val guarded(FunctionRef<val()> body);

val toJs(std::string_view string);
val toJs(const Dims& dims);
Dims dimsFromJs(const val& array);
size_t lengthOf(const val& array);

template <class Range, class Convert>
val toJsArray(const Range& range, const Convert& convert) {
  val array = val::array();
  unsigned index = 0;
  for (const auto& item : range) array.set(index++, convert(item));
  return array;
}

/// Addresses reach JavaScript as plain numbers.
inline uint32_t addressOf(const void* data) { return reinterpret_cast<uintptr_t>(data); }

/// The one pool of this instance.
ThreadPool& threadPool();

}  // namespace ocellus::bindings
