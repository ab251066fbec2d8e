// What the host gives the engine: bytes, threads, and what it knows of its compiler.
#include <emscripten/bind.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "guard.h"
#include "kernels/gemm.h"

namespace ocellus::bindings {

ThreadPool& threadPool() {
  static constinit ThreadPool pool;
  return pool;
}

#ifdef __wasm_atomics__
extern "C" void __wasm_init_tls(void* storage);

/// Emscripten's own thread runtimes do this, and we use neither. Catching an exception needs it.
__attribute__((constructor)) static void initializeThreadLocals() { __wasm_init_tls(__builtin_wasm_tls_base()); }
#endif

/// The entry of a helper thread. It never returns.
extern "C" void ocellus_serve(size_t thread) { threadPool().serve(thread); }
extern "C" void ocellus_report_crash() { threadPool().reportCrash(); }

EMSCRIPTEN_BINDINGS(host) {
  emscripten::function("useTallTiles", &kernels::useTallTiles);
  emscripten::class_<Buffer>("Buffer").constructor<>().function(
      "reserve", +[](Buffer& buffer, double bytes) {
        guard([&] { buffer.reserve(saturateToInteger(bytes)); });
        return addressOf(buffer.data());
      });
}

}  // namespace ocellus::bindings
