# ritz::ritz, and with `COMPONENTS mpi` also ritz::ritz_mpi.
include(${CMAKE_CURRENT_LIST_DIR}/ritz-targets.cmake)

if("mpi" IN_LIST ritz_FIND_COMPONENTS)
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/ritz-mpi-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/ritz-mpi-targets.cmake)
    set(ritz_mpi_FOUND TRUE)
  elseif(ritz_FIND_REQUIRED_mpi)
    set(ritz_FOUND FALSE)
    set(ritz_NOT_FOUND_MESSAGE "MPI was not found, or this Ritz was built without it")
  endif()
endif()
