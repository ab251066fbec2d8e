# The engine. With Emscripten this builds the wasm modules; natively it builds the GoogleTest suite,
# or the fuzzers, under sanitizers. `npm run build` and `npm test` find the tools and call it.
cmake_minimum_required(VERSION 3.22)
project(ocellus LANGUAGES CXX)

option(OCELLUS_THREADS "Build the wasm modules for shared memory" OFF)
option(OCELLUS_FUZZ "Build the fuzzers in place of the tests, with Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(DEFINED ENV{CI})
  add_compile_options(-Werror)
endif()

if(EMSCRIPTEN)
  # The download is a feature: everything but the kernels is built for size.
  set(shared_flags -Oz -msimd128 -fwasm-exceptions -fno-rtti -Wno-version-check)
  if(OCELLUS_THREADS)
    list(APPEND shared_flags -sSHARED_MEMORY)
  endif()
  # Linking with -flto as well would rebuild Emscripten's libraries. The linker optimises these objects regardless.
  add_compile_options(${shared_flags} -flto -fno-c++-static-destructors)
  add_compile_definitions(NDEBUG EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
  add_link_options(${shared_flags})
else()
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_compile_options(-g1 ${sanitizers})
  if(OCELLUS_FUZZ)
    add_compile_options(-O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  endif()
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

add_subdirectory(schema)
add_subdirectory(src)
if(EMSCRIPTEN)
  add_subdirectory(bindings)
elseif(OCELLUS_FUZZ)
  add_subdirectory(tests/fuzz)
else()
  enable_testing()
  add_subdirectory(tests/native)
endif()
