# Generates the readers for .mnn and .tflite into the build folder.
find_program(FLATC flatc REQUIRED)
# The headers must be the ones that came with this flatc.
file(REAL_PATH "${FLATC}" flatc_path)
cmake_path(GET flatc_path PARENT_PATH flatc_folder)
find_path(FLATBUFFERS_HEADERS flatbuffers.h PATHS "${flatc_folder}/../include/flatbuffers"
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
# A copy, because their parent may be the host's own include folder, which must not reach Emscripten.
file(COPY "${FLATBUFFERS_HEADERS}" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}")

set(headers)
foreach(format mnn tflite)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/${format}_generated.h")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${FLATC}" --cpp --scoped-enums --no-emit-min-max-enum-values -o "${CMAKE_CURRENT_BINARY_DIR}"
            "${CMAKE_CURRENT_SOURCE_DIR}/${format}.fbs"
    DEPENDS ${format}.fbs)
  list(APPEND headers "${header}")
endforeach()
add_custom_target(generate_schemas DEPENDS ${headers})

add_library(schema INTERFACE)
add_dependencies(schema generate_schemas)
target_include_directories(schema SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
