# service.py builds this when it is run.
add_executable(service_client EXCLUDE_FROM_ALL service_client.c)
target_link_libraries(service_client PRIVATE gpucompute PkgConfig::SYSTEMD PkgConfig::GLIB)
