# One libFuzzer program for each target. scripts/fuzz.mjs builds and runs them.
add_library(fuzz_refusal OBJECT refusal.cpp)
target_link_libraries(fuzz_refusal PUBLIC base)

function(add_fuzzer name)
  add_executable(fuzz_${name} ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_refusal $<TARGET_OBJECTS:kernels> runtime image)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--wrap=aligned_alloc)
endfunction()

add_library(fuzz_mutator OBJECT mutator.cpp)
target_link_libraries(fuzz_mutator PUBLIC import_onnx)
target_include_directories(fuzz_mutator SYSTEM PRIVATE "${PROJECT_SOURCE_DIR}/node_modules/protozero/include")

foreach(format mnn onnx tflite)
  add_fuzzer(${format} model.cpp $<TARGET_OBJECTS:fuzz_mutator>)
  target_compile_definitions(fuzz_${format} PRIVATE FUZZED_FORMAT=${format})
endforeach()
add_fuzzer(signature signature.cpp)
add_fuzzer(image image.cpp)
