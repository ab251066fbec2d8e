#include "guard.h"

#include <emscripten/bind.h>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::bindings {
namespace {

val& errorHandler() {
  static val handler;
  return handler;
}

void report(ErrorCode code, const char* message) { errorHandler()(val(errorCodeName(code)), val::u8string(message)); }

}  // namespace

void guard(FunctionRef<void()> body) {
  try {
    body();
  } catch (const Error& error) {
    report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    report(ErrorCode::OutOfMemory, "out of memory");
  } catch (const std::length_error&) {
    report(ErrorCode::LimitExceeded, "a list is too long");
  }
}

val guarded(FunctionRef<val()> body) {
  val result;
  guard([&] { result = body(); });
  return result;
}

val toJs(std::string_view string) { return val(std::string(string)); }

val toJs(const Dims& dims) {
  return toJsArray(dims, [](int64_t value) { return static_cast<double>(value); });
}

size_t lengthOf(const val& array) { return array["length"].as<unsigned>(); }

Dims dimsFromJs(const val& array) {
  Dims dims;
  for (unsigned i = 0; i < lengthOf(array); ++i) dims.append(saturateToInteger(array[i].as<double>()));
  return dims;
}

EMSCRIPTEN_BINDINGS(guard) {
  emscripten::function("setErrorHandler", +[](val handler) { errorHandler() = std::move(handler); });
}

}  // namespace ocellus::bindings
