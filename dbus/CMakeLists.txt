set(dbus_dir "${CMAKE_INSTALL_DATADIR}/dbus-1")
file(GLOB interfaces CONFIGURE_DEPENDS *.xml)
install(FILES ${interfaces} DESTINATION "${dbus_dir}/interfaces")
install(FILES org.gpucompute.Service1.conf DESTINATION "${dbus_dir}/system.d")
install(FILES org.gpucompute.policy DESTINATION "${CMAKE_INSTALL_DATADIR}/polkit-1/actions")

# Activation files need an absolute path, and `cmake --install --prefix` may still change it. Several installations may
# be made at once, so each has a draft of its own.
install(CODE "
    get_filename_component(GPC_DAEMON \"\${CMAKE_INSTALL_PREFIX}/${GPC_BIN_DIR}/gpucomputed\" ABSOLUTE)
    get_filename_component(dbus_dir \"${dbus_dir}\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}/\")
    function(install_activation bus folder)
        string(RANDOM name)
        set(draft \"${CMAKE_CURRENT_BINARY_DIR}/\${name}.service\")
        configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/\${bus}.service.in\" \"\${draft}\")
        file(INSTALL \"\${draft}\" DESTINATION \"\${dbus_dir}/\${folder}\" TYPE FILE RENAME org.gpucompute.Service1.service)
        file(REMOVE \"\${draft}\")
        set(CMAKE_INSTALL_MANIFEST_FILES \"\${CMAKE_INSTALL_MANIFEST_FILES}\" PARENT_SCOPE)
    endfunction()
    install_activation(session services)
    install_activation(system system-services)")
