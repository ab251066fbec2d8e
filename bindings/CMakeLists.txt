# Two wasm modules, for plain and for relaxed SIMD. A second build folder, with OCELLUS_THREADS,
# makes the other two.
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_library(bindings OBJECT ${sources})
target_link_libraries(bindings PUBLIC runtime image postprocess)

set(exports _malloc)
set(suffix "")
if(OCELLUS_THREADS)
  # A helper thread is a bare instance of the module: it sets its stack and serves the pool.
  list(APPEND exports _ocellus_serve _ocellus_report_crash __emscripten_stack_restore)
  set(suffix "-threads")
endif()
list(JOIN exports "," exports)

set(binaryen_options
    # The kernels must stay as written: constants outside their loops, loads in order, none merged or inlined.
    --skip-pass=precompute-propagate --skip-pass=ssa-nomerge --skip-pass=merge-similar-functions
    --one-caller-inline-max-function-size=30
    # These two passes make a module smaller, but larger once compressed.
    --skip-pass=local-cse --skip-pass=memory-packing)
list(JOIN binaryen_options "," binaryen_options)

function(add_module name kernels)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE bindings ${kernels} embind)
  target_link_options(${name} PRIVATE
    --no-entry -sBINARYEN_EXTRA_PASSES=${binaryen_options}
    -sMODULARIZE -sEXPORT_ES6
    # npm/ fetches and compiles the module, so the glue needs nothing of its host, in Node either.
    -sENVIRONMENT=web,worker -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory -sIMPORTED_MEMORY -sFILESYSTEM=0
    -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=2MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=512KB
    -sEXPORTED_FUNCTIONS=${exports})
endfunction()

add_module(simd${suffix} kernels)
add_module(relaxed${suffix} kernels_relaxed)
