# What `cmake --install` and a wheel hold. The library finds its modules beside itself.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ritz_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})

install(TARGETS ritz EXPORT ritz INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ritz_command)
install(TARGETS ritz_mumps DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES include/ritz.h TYPE INCLUDE)
if(RITZ_WITH_CUDA)
  install(TARGETS ritz_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(TARGET ritz_matio)
  install(TARGETS ritz_matio DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# The command prints these from its tables of options.
add_custom_command(TARGET ritz_command POST_BUILD
  COMMAND ritz_command manual > ritz.1
  COMMAND ritz_command completion bash > ritz.bash
  COMMAND ritz_command completion fish > ritz.fish)
set(share ${CMAKE_INSTALL_DATAROOTDIR})
if(SKBUILD)
  set(share ${SKBUILD_DATA_DIR}/share)
endif()
install(FILES ${PROJECT_BINARY_DIR}/ritz.1 DESTINATION ${share}/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/ritz.bash DESTINATION ${share}/bash-completion/completions RENAME ritz)
install(FILES ${PROJECT_BINARY_DIR}/ritz.fish DESTINATION ${share}/fish/vendor_completions.d)

if(SKBUILD)
  install(DIRECTORY python/ DESTINATION . PATTERN __pycache__ EXCLUDE)
  return()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ritz)
install(EXPORT ritz NAMESPACE ritz:: FILE ritz-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(ritz-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ritz-config.cmake ${PROJECT_BINARY_DIR}/ritz-config-version.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that it holds for `cmake --install --prefix` and after a move.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ritz.pc.in ritz.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ritz.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)

if(RITZ_WITH_MPI)
  set_target_properties(ritz_mpi_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS ritz_mpi EXPORT ritz_mpi INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS ritz_mpi_command)
  install(FILES include/ritz_mpi.h TYPE INCLUDE)
  install(EXPORT ritz_mpi NAMESPACE ritz:: FILE ritz-mpi-targets.cmake DESTINATION ${package_folder})
  configure_file(cmake/ritz_mpi.pc.in ritz_mpi.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/ritz_mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
