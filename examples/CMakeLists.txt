# Builds the examples against an installed gpucompute. Those whose toolkit is missing are left out.
#
#     cmake -S examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(gpucompute-examples LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(gpucompute REQUIRED)
find_package(PkgConfig REQUIRED)

# add_example(SOURCE [TOOLKIT...]): it also needs one of the TOOLKITs, as pkg-config names them.
function(add_example source)
    cmake_path(GET source STEM name)
    set(libraries gpucompute::gpucompute)
    if(ARGN)
        pkg_search_module(${name} IMPORTED_TARGET ${ARGN})
        if(NOT ${name}_FOUND)
            message(STATUS "Leaving out ${name}")
            return()
        endif()
        list(APPEND libraries PkgConfig::${name})
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    target_compile_options(${name} PRIVATE -fPIC) # Qt 5 insists
endfunction()

add_example(blocking.c)
add_example(event_loop.c)
add_example(tiles.c)
add_example(libuv_loop.c libuv)
add_example(qt_loop.cpp Qt6Core Qt5Core)
add_example(viewer.c gtk+-3.0)
add_subdirectory(glow)
