# Each module is built once per instruction set, as NAME.SET.so, and a worker loads the best that it can run.
set(flags_baseline "")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(sets baseline)
elseif(GPC_SANITIZE)
    set(sets baseline avx2) # instrumented kernels compile slowly, and the third set has no code of its own
else()
    set(sets baseline avx2 avx512)
endif()
set(GPC_INSTRUCTION_SETS "${sets}" CACHE STRING "Instruction sets to build the modules for")

# export_target(NAME HEADERS INSTALLED_HEADERS): makes gpc_NAME known as gpucompute::NAME, here and in the CMake package.
function(export_target name headers installed_headers)
    add_library(gpucompute::${name} ALIAS gpc_${name})
    set_target_properties(gpc_${name} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(gpc_${name} INTERFACE
        "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${headers}>" "$<INSTALL_INTERFACE:${installed_headers}>")
    install(TARGETS gpc_${name} EXPORT gpucompute DESTINATION "${GPC_PRIVATE_DIR}")
endfunction()

add_library(gpc_module_interface INTERFACE)
target_compile_definitions(gpc_module_interface INTERFACE _GNU_SOURCE)
export_target(module_interface include "${GPC_INCLUDE_DIR}")

file(GLOB primitives CONFIGURE_DEPENDS lib/*.c)
foreach(set IN LISTS GPC_INSTRUCTION_SETS)
    add_library(gpc_primitives_${set} STATIC ${primitives})
    target_include_directories(gpc_primitives_${set} PRIVATE lib)
    export_target(primitives_${set} lib "${GPC_PRIMITIVES_DIR}")
    target_link_libraries(gpc_primitives_${set} PUBLIC gpc_module_interface m)
    # The two maths flags change no result: they let the compiler evaluate both sides of a choice, and vectorise sqrt.
    # Link-time optimisation would gain nothing here, and would hide the vectoriser's report.
    target_compile_options(gpc_primitives_${set} PUBLIC
        $<IF:$<BOOL:${GPC_SANITIZE}>,-O1,-O3> ${flags_${set}} -fno-math-errno -fno-trapping-math -fno-lto
        "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>"
        "$<$<C_COMPILER_ID:GNU>:--param=max-unswitch-insns=2000;--param=max-completely-peeled-insns=4000>"
        "$<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>")
endforeach()

# The primitives' sources are installed too: a module's OpenCL program and its hash are made from them.
install(DIRECTORY include/ DESTINATION "${GPC_INCLUDE_DIR}")
install(DIRECTORY lib/ DESTINATION "${GPC_PRIMITIVES_DIR}" FILES_MATCHING REGEX "\\.(c|h|cl)$" PATTERN __pycache__ EXCLUDE)

# What gpucomputeConfig.cmake says of an installation, said of this tree.
set(GPUCOMPUTE_INSTRUCTION_SETS "${GPC_INSTRUCTION_SETS}" CACHE INTERNAL "")
set(GPUCOMPUTE_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include" CACHE INTERNAL "")
set(GPUCOMPUTE_PRIMITIVES_DIR "${CMAKE_CURRENT_SOURCE_DIR}/lib" CACHE INTERNAL "")
set(GPUCOMPUTE_MODULE_DIR "${GPC_MODULE_DIR}")
include("${PROJECT_SOURCE_DIR}/cmake/AddModule.cmake")

file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */module.c)
list(TRANSFORM modules REPLACE "/module.c$" "")
foreach(module IN LISTS modules)
    gpucompute_add_module("${module}" OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${GPC_MODULE_DIR}")
endforeach()
set(GPC_BUILT_IN_MODULES "${modules}" PARENT_SCOPE)
