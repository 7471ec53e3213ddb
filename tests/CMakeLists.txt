ritz_dependency(cmocka HEADER cmocka.h LIBRARY cmocka)

function(ritz_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import pytest, scipy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(RITZ_PYTHON NAMES python3 python VALIDATOR ritz_has_test_modules REQUIRED DOC "Python with pytest and SciPy")

# ritz_suite(NAME DEVICES device... COMMAND word...) adds one test for each device, with the device as its label.
function(ritz_suite name)
  cmake_parse_arguments(arg "" "" "DEVICES;COMMAND;ENVIRONMENT" ${ARGN})
  foreach(device IN LISTS arg_DEVICES)
    add_test(NAME ${device}.${name} COMMAND ${arg_COMMAND})
    set_tests_properties(${device}.${name} PROPERTIES LABELS ${device} SKIP_RETURN_CODE 77
      ENVIRONMENT "RITZ_TEST_DEVICE=${device};RITZ_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python;${arg_ENVIRONMENT}")
  endforeach()
endfunction()

file(GLOB c_suites CONFIGURE_DEPENDS c/test_*.c)
foreach(source IN LISTS c_suites)
  cmake_path(GET source STEM program)
  string(REPLACE test_ "" name ${program})
  add_executable(${program} ${source} c/support.c)
  target_link_libraries(${program} PRIVATE ritz_core ritz_sequential deps::cmocka)
  target_compile_options(${program} PRIVATE -Wno-unused-parameter -Wno-missing-field-initializers)
  ritz_suite(${name} DEVICES cpu cuda COMMAND ${program})
endforeach()
target_link_options(test_allocation PRIVATE LINKER:--wrap=posix_memalign,--wrap=free)

if(RITZ_WITH_MPI)
  add_subdirectory(mpi)
endif()

if(RITZ_SANITIZE)
  # Python loads the library, so the sanitizer must come first. Leaks are left to the C suites.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(python_environment "LD_PRELOAD=${asan} libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
endif()
set(python_environment ${python_environment} PARENT_SCOPE) # for the examples
set(host_only_suites complex_files exports files layout models sheets)
file(GLOB_RECURSE python_suites CONFIGURE_DEPENDS test_*.py)
list(FILTER python_suites EXCLUDE REGEX "/mpi/[^/]*$")
foreach(source IN LISTS python_suites)
  cmake_path(GET source STEM name)
  string(REPLACE test_ "" name ${name})
  set(devices cpu)
  if(NOT name IN_LIST host_only_suites)
    list(APPEND devices cuda)
  endif()
  ritz_suite(${name} DEVICES ${devices} COMMAND ${RITZ_PYTHON} -m pytest -q -p no:cacheprovider ${source}
    ENVIRONMENT ${python_environment})
endforeach()
