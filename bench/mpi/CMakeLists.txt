if(slepc_FOUND)
  add_executable(slepc_poisson slepc.c)
  target_link_libraries(slepc_poisson PRIVATE PkgConfig::slepc MPI::MPI_C)
endif()
