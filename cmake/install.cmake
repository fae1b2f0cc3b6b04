# Gives find_package(fusedops) and the pkg-config modules. All can be moved after install.

include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fusedops)
install(TARGETS fusedops EXPORT fusedops INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS ascsim ascsim-2201 ascsim-3510 EXPORT fusedops)
install(DIRECTORY ascsim/include/ ${ASCSIM_OTHER_HEADERS}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ascsim)
# Its headers have a folder of their own, and its library a name of its own, so that neither can be
# taken for CANN's.
set(acl_headers ${CMAKE_INSTALL_INCLUDEDIR}/fusedops-acl)
install(TARGETS fusedops-acl EXPORT fusedops INCLUDES DESTINATION ${acl_headers} ${acl_headers}/aclnnop)
install(DIRECTORY src/ascend/runtime/include/ src/ascend/aclnn/include/ DESTINATION ${acl_headers})
install(DIRECTORY ${PROJECT_BINARY_DIR}/src/ascend/runtime/fusedops-acl TYPE LIB)
install(EXPORT fusedops NAMESPACE fusedops:: FILE fusedops-config.cmake DESTINATION ${config_dir})
write_basic_package_version_file(fusedops-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fusedops-config-version.cmake DESTINATION ${config_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/fusedops.pc.in fusedops.pc @ONLY)
configure_file(cmake/fusedops-acl.pc.in fusedops-acl.pc @ONLY)
foreach(arch 2201 3510)
  configure_file(cmake/ascsim.pc.in ascsim-${arch}.pc @ONLY)
endforeach()
foreach(module fusedops fusedops-acl ascsim-2201 ascsim-3510)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(FUSEDOPS_CLI)
  install(TARGETS fusedops_cli)
endif()
