cmake_minimum_required(VERSION 3.25)
project(ritz VERSION 0.1.0 LANGUAGES C CXX)

option(RITZ_CUDA "Build the CUDA module if nvcc is found" ON)
option(RITZ_TESTS "Build the tests and the examples" OFF)
option(RITZ_BENCH "Build the benchmark programs" OFF)
option(RITZ_WERROR "Treat warnings as errors" OFF)
option(RITZ_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RITZ_WERROR})
# The library looks for its CUDA module beside itself, and so do the tests, which have it linked in.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wvla>")
if(RITZ_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-g>")
  add_link_options(-fsanitize=address,undefined)
endif()

if(SKBUILD)
  # A wheel keeps everything inside the Python package.
  set(CMAKE_INSTALL_BINDIR ritz/bin)
  set(CMAKE_INSTALL_LIBDIR ritz/lib)
  set(CMAKE_INSTALL_INCLUDEDIR ritz/include)
endif()
include(GNUInstallDirs)
# Dependencies outside the system's folders, the CUDA toolkit above all, are still found once installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(src)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(ritz_command ${cli_sources})
set_target_properties(ritz_command PROPERTIES OUTPUT_NAME ritz)
target_link_libraries(ritz_command PRIVATE ritz deps::jansson m)

include(cmake/Install.cmake)
include(cmake/PythonTree.cmake)

if(RITZ_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(RITZ_BENCH)
  add_subdirectory(bench)
endif()
