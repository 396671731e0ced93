find_package(Threads REQUIRED)

file(GLOB scenario_sources CONFIGURE_DEPENDS library/*.c)
add_executable(library_scenarios ${scenario_sources})
target_link_libraries(library_scenarios PRIVATE gpucompute Threads::Threads m)
set_target_properties(library_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# The tests build the examples against an installation. These targets only tell the linters how.
pkg_check_modules(GTK gtk+-3.0)
file(GLOB examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.c")
add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(examples PRIVATE gpucompute PkgConfig::UV)
target_include_directories(examples SYSTEM PRIVATE ${GTK_INCLUDE_DIRS})
add_library(example_module OBJECT EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/examples/glow/module.c")
list(GET GPC_INSTRUCTION_SETS 0 set)
target_link_libraries(example_module PRIVATE gpc_primitives_${set})
