find_package(Threads REQUIRED)

file(GLOB library_sources CONFIGURE_DEPENDS lib/*.c)
add_library(gpucompute SHARED ${library_sources})
add_library(gpucompute::gpucompute ALIAS gpucompute)
target_include_directories(gpucompute
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${GPC_INCLUDE_DIR}>" PRIVATE .)
target_link_libraries(gpucompute PRIVATE gpc_base Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpucompute PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/lib/gpucompute.map")
set_target_properties(gpucompute PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/lib/gpucompute.map")
gpc_place(gpucompute "${GPC_LIB_DIR}" EXPORT gpucompute)

configure_file(lib/InstallPkgConfig.cmake.in InstallPkgConfig.cmake @ONLY)
install(SCRIPT "${CMAKE_CURRENT_BINARY_DIR}/InstallPkgConfig.cmake")
install(FILES include/gpucompute.h DESTINATION "${GPC_INCLUDE_DIR}")

# What gpuctl and its helper programs share.
file(GLOB formats_sources CONFIGURE_DEPENDS formats/*.c)
add_library(gpc_formats STATIC ${formats_sources})
target_include_directories(gpc_formats PUBLIC .)
target_link_libraries(gpc_formats PUBLIC gpucompute gpc_wire m)
add_subdirectory(apply)

file(GLOB gpuctl_sources CONFIGURE_DEPENDS gpuctl/*.c gpuctl/run/*.c)
add_executable(gpuctl ${gpuctl_sources} layer/switchboard.c)
target_link_libraries(gpuctl PRIVATE gpc_formats gpc_model ${CMAKE_DL_LIBS})
gpc_place(gpuctl "${GPC_BIN_DIR}")
add_subdirectory(completion)
add_subdirectory(layer)
add_subdirectory(gegl)
