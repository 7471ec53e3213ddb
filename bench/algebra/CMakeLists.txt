if(RITZ_WITH_CUDA)
  add_executable(algebra_race race.cu)
  target_link_libraries(algebra_race PRIVATE ritz CUDA::cusparse)
endif()
