add_subdirectory(unit)
add_subdirectory(drivers)
add_subdirectory(client)
add_subdirectory(layer)
