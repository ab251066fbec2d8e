find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cpp")
add_executable(native_tests ${sources})
target_include_directories(native_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(native_tests SYSTEM PRIVATE "${PROJECT_SOURCE_DIR}/node_modules/protozero/include")
target_link_libraries(native_tests PRIVATE $<TARGET_OBJECTS:kernels> runtime image schema GTest::gtest_main Threads::Threads)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # conda's GoogleTest may need a newer libstdc++ than the compiler's; it finds its own at run time.
  target_link_options(native_tests PRIVATE LINKER:--allow-shlib-undefined)
endif()
target_precompile_headers(native_tests PRIVATE <gtest/gtest.h> <random>)
add_test(NAME native_tests COMMAND native_tests)
