find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cpp")
add_executable(native_tests ${sources})
target_include_directories(native_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(native_tests PRIVATE runtime image kernels schema GTest::gtest_main Threads::Threads)
target_precompile_headers(native_tests PRIVATE <gtest/gtest.h> <random>)
add_test(NAME native_tests COMMAND native_tests)
