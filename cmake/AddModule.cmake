# gpucompute_add_module(FOLDER [NAME name] [LIBRARIES library...] [OUTPUT_DIRECTORY directory] [NO_INSTALL])
#
# Builds the module in FOLDER as the target module_NAME, once for each instruction set, and has it installed.
#
#   NAME              the module's name; by default the folder's
#   LIBRARIES         what its C code links with
#   OUTPUT_DIRECTORY  where it is built; by default modules/ at the top of the build tree
#
#   cmake --install BUILD                    for everyone, in GPUCOMPUTE_MODULE_DIR
#   cmake --install BUILD --component user   for you, in $XDG_DATA_HOME/gpucompute/modules
#
# The built-in modules are made by this function too.

function(_gpucompute_check_module name folder)
    string(LENGTH "${name}" length)
    if(NOT EXISTS "${folder}/module.c")
        message(FATAL_ERROR "gpucompute_add_module: ${folder} has no module.c.")
    elseif(NOT name MATCHES "^[a-z][a-z0-9_]*$" OR length GREATER 32 OR name STREQUAL "all")
        message(FATAL_ERROR "gpucompute_add_module: '${name}' cannot name a module. Give a NAME other than 'all', of "
                            "up to 32 small letters, digits and underscores, that starts with a letter.")
    elseif(name IN_LIST GPUCOMPUTE_BUILT_IN_MODULES)
        message(FATAL_ERROR "gpucompute_add_module: '${name}' is a built-in module. Give another NAME.")
    endif()
endfunction()

# INSTALLED holds the files' paths, each in brackets. The folder is that of whoever installs.
function(_gpucompute_install_for_user installed)
    install(CODE "
        set(data \"\$ENV{XDG_DATA_HOME}\")
        if(NOT IS_ABSOLUTE \"\${data}\")
            set(data \"\$ENV{HOME}/.local/share\")
        endif()
        file(INSTALL ${installed} DESTINATION \"\${data}/gpucompute/modules\")"
        COMPONENT user EXCLUDE_FROM_ALL)
endfunction()

function(gpucompute_add_module folder)
    cmake_parse_arguments(PARSE_ARGV 1 given NO_INSTALL "NAME;OUTPUT_DIRECTORY" LIBRARIES)
    if(given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "gpucompute_add_module: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
    endif()
    get_filename_component(folder "${folder}" ABSOLUTE)
    get_filename_component(name "${folder}" NAME)
    if(DEFINED given_NAME)
        set(name "${given_NAME}")
    endif()
    set(output "${CMAKE_BINARY_DIR}/modules")
    if(DEFINED given_OUTPUT_DIRECTORY)
        get_filename_component(output "${given_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    _gpucompute_check_module("${name}" "${folder}")

    set(CMAKE_C_STANDARD 11)
    set(CMAKE_C_EXTENSIONS ON)
    set(CMAKE_C_VISIBILITY_PRESET hidden)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

    file(GLOB code CONFIGURE_DEPENDS "${folder}/*.c")
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ModuleProgram.cmake")
    set(program "${CMAKE_CURRENT_BINARY_DIR}/generated/${name}-program.c")
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/generated")
    add_custom_command(OUTPUT "${program}" DEPENDS ${code} "${script}" DEPFILE "${program}.d" VERBATIM
        COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DFOLDER=${folder}" "-DOUTPUT=${program}"
                "-DPRIMITIVES=${GPUCOMPUTE_PRIMITIVES_DIR}" "-DHEADERS=${GPUCOMPUTE_INCLUDE_DIR}" -P "${script}")
    add_library(program_${name} OBJECT "${program}")
    target_link_libraries(program_${name} PRIVATE gpucompute::module_interface)

    add_custom_target(module_${name})
    set(files "")
    foreach(set IN LISTS GPUCOMPUTE_INSTRUCTION_SETS)
        set(target module_${name}_${set})
        add_library(${target} MODULE ${code})
        target_link_libraries(${target} PRIVATE program_${name} gpucompute::primitives_${set} ${given_LIBRARIES})
        # The expression keeps generators with several configurations from adding a folder.
        set_target_properties(${target} PROPERTIES
            PREFIX "" OUTPUT_NAME "${name}.${set}" DEBUG_POSTFIX "" LIBRARY_OUTPUT_DIRECTORY "$<1:${output}>")
        add_dependencies(module_${name} ${target})
        string(APPEND files " [==[${output}/${name}.${set}.so]==]")
        if(NOT given_NO_INSTALL)
            install(TARGETS ${target} DESTINATION "${GPUCOMPUTE_MODULE_DIR}")
        endif()
    endforeach()

    # The notes for its reference page lie beside it.
    file(GLOB notes CONFIGURE_DEPENDS "${folder}/README.md")
    if(notes)
        configure_file("${notes}" "${output}/${name}.md" COPYONLY)
        string(APPEND files " [==[${output}/${name}.md]==]")
    endif()
    if(NOT given_NO_INSTALL)
        if(notes)
            install(FILES "${output}/${name}.md" DESTINATION "${GPUCOMPUTE_MODULE_DIR}")
        endif()
        _gpucompute_install_for_user("${files}")
    endif()
endfunction()
