# Installs what find_package(gpucompute) finds. Its paths are relative, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_dir "${GPC_LIB_DIR}/cmake/gpucompute")
file(RELATIVE_PATH GPC_PACKAGE_TO_PREFIX "/${package_dir}" /)
configure_file(cmake/gpucomputeConfig.cmake.in package/gpucomputeConfig.cmake @ONLY)
write_basic_package_version_file(package/gpucomputeConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(EXPORT gpucompute NAMESPACE gpucompute:: FILE gpucomputeTargets.cmake DESTINATION "${package_dir}")
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_dir}")
install(FILES cmake/AddModule.cmake cmake/ModuleProgram.cmake DESTINATION "${package_dir}")
