# Writes OUTPUT, the C file that holds the OpenCL source and the hash of the module NAME in FOLDER.
# Both come from the files that the module reaches through #include and through the C files of primitives. Those are
# sought beside the file that names them, in PRIMITIVES and in HEADERS, and listed in OUTPUT.d.
cmake_minimum_required(VERSION 3.22)

set(directive "\n[ \t]*#[ \t]*")
string(ASCII 239 187 191 byte_order_mark)

function(visit file)
    cmake_path(NORMAL_PATH file)
    get_property(visited GLOBAL PROPERTY visited)
    if(file IN_LIST visited)
        return()
    endif()
    set_property(GLOBAL APPEND PROPERTY visited "${file}")

    file(READ "${file}" text)
    string(REPLACE "${byte_order_mark}" "" text "${text}")
    cmake_path(GET file PARENT_PATH folder)
    string(REGEX MATCHALL "${directive}include[ \t]*[\"<][^\">]+" includes "\n${text}")
    foreach(include IN LISTS includes)
        string(REGEX REPLACE ".*[\"<]" "" include "${include}")
        foreach(candidate "${folder}" "${PRIMITIVES}" "${HEADERS}")
            if(EXISTS "${candidate}/${include}")
                visit("${candidate}/${include}")
                break()
            endif()
        endforeach()
    endforeach()

    string(SHA256 hash "${text}")
    set_property(GLOBAL APPEND PROPERTY hashes "${hash}")
    string(REGEX REPLACE "\\.h$" ".c" implementation "${file}")
    if(file MATCHES "\\.cl$")
        string(REGEX REPLACE "${directive}(include[ \t]*[\"<][^\">]+[\">]|pragma once)" "" text "\n${text}")
        set_property(GLOBAL APPEND_STRING PROPERTY source "${text}")
    elseif(EXISTS "${implementation}")
        visit("${implementation}")
    endif()
endfunction()

file(GLOB code "${FOLDER}/*.c")
foreach(root "${PRIMITIVES}/opencl.cl" "${PRIMITIVES}/pixels.c" "${FOLDER}/module.c" ${code})
    visit("${root}")
endforeach()

get_property(visited GLOBAL PROPERTY visited)
string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${OUTPUT}:;${visited}")
list(JOIN rule " " rule)
file(WRITE "${OUTPUT}.d" "${rule}\n")

get_property(hashes GLOBAL PROPERTY hashes)
string(SHA256 hash "${hashes}")
string(SUBSTRING "${hash}" 0 16 hash)
get_property(source GLOBAL PROPERTY source)
string(HEX "${source}\n" source)
string(REGEX REPLACE "(..)" "\\\\x\\1" source "${source}")

# file(CONFIGURE) leaves an unchanged file alone, which spares the modules that an edit did not reach.
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#include "gpucompute/module.h"
#ifdef __FAST_MATH__
#error "Build modules without -ffast-math and -Ofast: they change results, and the rounding of the whole worker."
#endif
const gpc_program gpc_this_program = {"@NAME@", "@hash@", "@source@"};
]])
