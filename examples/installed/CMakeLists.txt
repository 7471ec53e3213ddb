# A project of its own, which uses an installed Ritz.
cmake_minimum_required(VERSION 3.25)
project(solid LANGUAGES C)

find_package(ritz 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
add_executable(solid ../solid.c)
target_link_libraries(solid PRIVATE ritz::ritz)

if(ritz_mpi_FOUND)
  add_executable(membrane ../mpi/membrane.c)
  target_link_libraries(membrane PRIVATE ritz::ritz_mpi m)
endif()
