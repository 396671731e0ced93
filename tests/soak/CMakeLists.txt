add_executable(soak_client client.c)
target_link_libraries(soak_client PRIVATE gpucompute m)
set_target_properties(soak_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# ./threads builds these with ThreadSanitizer. These targets hold them to our warnings and linters.
find_package(OpenMP REQUIRED COMPONENTS C)
add_library(soak_threads OBJECT EXCLUDE_FROM_ALL order.c race.c)
target_link_libraries(soak_threads PRIVATE PkgConfig::GLIB OpenMP::OpenMP_C)

gpucompute_add_module(greedy OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/greedy" NO_INSTALL)
