# The harnesses link the product's own objects, whichever compiler made them. Only ./run here adds coverage to those.
find_program(CLANG NAMES clang-14 clang)
execute_process(COMMAND "${CLANG}" "-print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a"
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT EXISTS "${libfuzzer}" OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_library(fuzz_harness OBJECT support/harness.c support/mutator.c)
target_include_directories(fuzz_harness PUBLIC support)
target_link_libraries(fuzz_harness PUBLIC gpc_base PkgConfig::GLIB "${libfuzzer}" stdc++ m)
target_compile_options(fuzz_harness PRIVATE "$<$<C_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link;-Qunused-arguments>")

# From here a broker finds its workers as it would from bin/, and a worker its modules.
cmake_path(SET folder NORMALIZE "${PROJECT_BINARY_DIR}/${GPC_BIN_DIR}/../fuzz")
file(MAKE_DIRECTORY "${folder}")
file(CREATE_LINK "${PROJECT_BINARY_DIR}/${GPC_PRIVATE_DIR}/modules" "${folder}/modules" SYMBOLIC)

# gpc_add_harness(NAME LIBRARY...): fuzz/NAME in the build tree, from NAME.c.
function(gpc_add_harness name)
    add_executable(fuzz_${name} ${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_harness ${ARGN})
    set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${folder}" ENABLE_EXPORTS ON)
    add_dependencies(fuzz_${name} gpucomputed gpucompute-cpu)
endfunction()

get_target_property(cpu_sources gpucompute-cpu SOURCES)
add_library(fuzz_worker OBJECT support/inner_worker.c ${cpu_sources})
target_include_directories(fuzz_worker PRIVATE support)
target_compile_definitions(fuzz_worker PRIVATE main=cpu_worker_main)
target_link_libraries(fuzz_worker PUBLIC gpc_worker)

file(GLOB bus_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/daemon/bus/*.c")
list(FILTER bus_sources EXCLUDE REGEX "/main\\.c$")
add_library(fuzz_broker OBJECT support/caller.c support/simulation.c support/stand_in.c ${bus_sources})
target_link_libraries(fuzz_broker PUBLIC gpc_broker)
target_link_options(fuzz_broker INTERFACE "LINKER:--wrap=uv_run,--wrap=uv_spawn,--wrap=kill,--wrap=fsync")

set(text_sources cube.c recipe.c staged_file.c step_inputs.c text_file.c)
list(TRANSFORM text_sources PREPEND "${PROJECT_SOURCE_DIR}/client/apply/")
add_library(fuzz_texts STATIC ${text_sources})
target_link_libraries(fuzz_texts PUBLIC gpc_formats)

gpc_add_harness(spec fuzz_worker gpc_worker gpc_formats)
gpc_add_harness(request fuzz_worker gpc_worker)
gpc_add_harness(cache gpc_worker)
gpc_add_harness(bus fuzz_broker)
gpc_add_harness(answer fuzz_broker)
gpc_add_harness(state fuzz_broker)
gpc_add_harness(cube fuzz_texts)
gpc_add_harness(recipe fuzz_texts)
gpc_add_harness(pfm gpc_wire)
