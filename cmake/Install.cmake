include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ampkit)
if(SKBUILD)
  # A wheel holds no links, and serves Python alone.
  install(TARGETS ampkit ampkit_train LIBRARY NAMELINK_SKIP)
  if(AMPKIT_BUNDLE_OPENMP)
    file(REAL_PATH ${OpenMP_gomp_LIBRARY} runtime)
    install(FILES ${runtime} TYPE LIB RENAME libgomp.so.1)
    set_target_properties(ampkit PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  return()
endif()

install(TARGETS ampkit EXPORT ampkit)
if(AMPKIT_TRAIN)
  install(TARGETS ampkit_train EXPORT ampkit)
  configure_file(cmake/ampkit-train.pc.in ampkit-train.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/ampkit-train.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
install(DIRECTORY include/ampkit TYPE INCLUDE)
install(EXPORT ampkit NAMESPACE ampkit:: FILE ampkit-config.cmake DESTINATION ${package_dir})

write_basic_package_version_file(ampkit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ampkit-config-version.cmake DESTINATION ${package_dir})

# The file finds its prefix from its own place, so that an installation can be moved.
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
configure_file(cmake/ampkit.pc.in ampkit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ampkit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
