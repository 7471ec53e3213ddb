add_executable(time_krylov time_krylov.c)
target_link_libraries(time_krylov PRIVATE ritz OpenMP::OpenMP_C)
