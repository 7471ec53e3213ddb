if(slepc_FOUND)
  add_executable(slepc_poisson slepc.c)
  target_link_libraries(slepc_poisson PRIVATE PkgConfig::slepc MPI::MPI_C)
endif()

if(RITZ_WITH_ELPA)
  add_executable(mpi_elpa elpa.c)
  target_link_libraries(mpi_elpa PRIVATE ritz_internal deps::elpa MPI::MPI_C m)
endif()
