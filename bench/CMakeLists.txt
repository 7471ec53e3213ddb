# A peer that is not installed is left out.
add_library(contestant OBJECT contestant.c)

function(ritz_contestant source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE contestant ${ARGN})
endfunction()

ritz_contestant(contestant_ritz.c ritz)

ritz_dependency(arpack HEADER arpack.h LIBRARY arpack OPTIONAL)
ritz_dependency(cholmod HEADER cholmod.h LIBRARY cholmod OPTIONAL)
if(TARGET deps::arpack AND TARGET deps::cholmod)
  ritz_contestant(contestant_arpack.c deps::arpack deps::cholmod OpenMP::OpenMP_C)
endif()

find_package(PkgConfig QUIET)
find_package(MPI QUIET COMPONENTS C)
if(PKG_CONFIG_FOUND AND MPI_FOUND)
  pkg_check_modules(slepc QUIET IMPORTED_TARGET SLEPc PETSc)
endif()
if(slepc_FOUND)
  ritz_contestant(contestant_slepc.c PkgConfig::slepc MPI::MPI_C)
endif()

add_executable(peak_memory peak_memory.c)
add_executable(time_reading time_reading.c)
target_link_libraries(time_reading PRIVATE ritz OpenMP::OpenMP_C)

if(RITZ_WITH_CUDA)
  ritz_contestant(contestant_cusolver.cu CUDA::cusolver)
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
