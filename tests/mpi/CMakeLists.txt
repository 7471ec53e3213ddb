# Open MPI's consent to root and to more ranks than cores. It keeps memory to the end, which would count as leaks.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ASAN_OPTIONS=detect_leaks=0)

add_executable(test_ranks main.c eig.c spectra.c solve.c files.c failures.c ../c/support.c)
target_link_libraries(test_ranks PRIVATE ritz_ranks ritz_core deps::cmocka)
target_compile_definitions(test_ranks PRIVATE HAS_MUMPS=$<BOOL:${RITZ_WITH_PARALLEL_MUMPS}> HAS_ELPA=$<BOOL:${RITZ_WITH_ELPA}>)
target_compile_options(test_ranks PRIVATE -Wno-unused-parameter)
target_link_options(test_ranks PRIVATE LINKER:--wrap=posix_memalign)
foreach(count RANGE 1 4)
  ritz_suite(ranks_${count} DEVICES cpu cuda ENVIRONMENT ${mpi_environment}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:test_ranks>)
  set_tests_properties(cpu.ranks_${count} cuda.ranks_${count} PROPERTIES TIMEOUT 600)
endforeach()

add_executable(example_membrane ${PROJECT_SOURCE_DIR}/examples/mpi/membrane.c)
target_link_libraries(example_membrane PRIVATE ritz_mpi m)
ritz_suite(example_membrane DEVICES cpu ENVIRONMENT ${mpi_environment}
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:example_membrane>)

ritz_suite(ranks_command DEVICES cpu cuda
  ENVIRONMENT ${mpi_environment} RITZ_MPIEXEC=${MPIEXEC_EXECUTABLE} RITZ_HAS_MUMPS=$<BOOL:${RITZ_WITH_PARALLEL_MUMPS}>
    RITZ_HAS_ELPA=$<BOOL:${RITZ_WITH_ELPA}> RITZ_HAS_HYPRE=$<TARGET_EXISTS:deps::hypre>
  COMMAND ${RITZ_PYTHON} -m pytest -q -p no:cacheprovider --noconftest ${CMAKE_CURRENT_SOURCE_DIR}/test_ranks_command.py)
