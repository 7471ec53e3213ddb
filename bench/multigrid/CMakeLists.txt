add_executable(multigrid_ritz ritz.c)
target_link_libraries(multigrid_ritz PRIVATE ritz OpenMP::OpenMP_C m)

if(TARGET deps::hypre)
  add_executable(multigrid_hypre hypre.c)
  target_link_libraries(multigrid_hypre PRIVATE deps::hypre MPI::MPI_C)
endif()
