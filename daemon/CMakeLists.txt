# gpc_add_layer(NAME LIBRARY...): the static library gpc_NAME, from every source in the folder NAME.
function(gpc_add_layer name)
    file(GLOB sources CONFIGURE_DEPENDS "${name}/*.c")
    add_library(gpc_${name} STATIC ${sources})
    target_include_directories(gpc_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
    target_link_libraries(gpc_${name} PUBLIC ${ARGN})
endfunction()

# libgpucompute links base, so base uses no GLib.
gpc_add_layer(base PkgConfig::JSON PkgConfig::SYSTEMD)
gpc_add_layer(wire gpc_base PkgConfig::GLIB m)
gpc_add_layer(model gpc_base PkgConfig::GLIB m)
gpc_add_layer(broker gpc_wire gpc_model PkgConfig::UV)
list(JOIN GPC_BUILT_IN_MODULES "\", \"" names)
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/built_in_modules.h" CONTENT "#define BUILT_IN_MODULES \"@names@\"\n" @ONLY)
add_subdirectory(worker)

file(GLOB bus_sources CONFIGURE_DEPENDS bus/*.c)
add_executable(gpucomputed ${bus_sources})
target_link_libraries(gpucomputed PRIVATE gpc_broker)
gpc_place(gpucomputed "${GPC_BIN_DIR}")
