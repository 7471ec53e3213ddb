add_library(ritz_internal INTERFACE)
target_include_directories(ritz_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

# An object library, so that each library built on it links its own MUMPS.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER core_sources EXCLUDE REGEX "/(mpi|engines|simd|sequential|matio)/[^/]*$")
set(complex_sources ${core_sources})
list(FILTER core_sources EXCLUDE REGEX "/precond/complex\\.c$")
add_library(ritz_core OBJECT ${core_sources})
target_link_libraries(ritz_core PUBLIC ritz_internal OpenMP::OpenMP_C Threads::Threads ZLIB::ZLIB
  deps::blas deps::lapacke deps::metis deps::fast_float deps::zip ${CMAKE_DL_LIBS} m)
target_include_directories(ritz_core PRIVATE ${mumps_INCLUDE_DIR})
target_compile_definitions(ritz_core PRIVATE
  RITZ_WITH_MATIO=$<TARGET_EXISTS:deps::matio> RITZ_WITH_CUDA=$<BOOL:${RITZ_WITH_CUDA}> RITZ_WITH_OPENBLAS=$<BOOL:${RITZ_WITH_OPENBLAS}>)

# The rest either has no entries in it, and serves both kinds, or is for real numbers alone.
list(FILTER complex_sources INCLUDE REGEX "/src/(api|matrix|backend/cpu|sparse|vectors|dense|factor|precond|linear|eigen|analysis/svd)/")
foreach(real_only
    "api/(algebra|analysis|context|eig|files|matrix|mesh|modes|ordering|shapes/.*|solve|sparse)"
    "matrix/(embed|model.*)"
    "cpu/(device|group|layout|memory|spgemm|steps|threads|triangle)"
    "sparse/(format_.*|spgemm|survey|timing|triangle)"
    "dense/(jacobi.*|narrow|tridiagonal)"
    "factor/(embedded|ordering/.*|multifrontal/schedule.*)"
    "precond/(amg.*|embedded|ilu|jacobi|precond)")
  list(FILTER complex_sources EXCLUDE REGEX "/${real_only}\\.c$")
endforeach()
ritz_complex_objects(ritz_complex_core ${complex_sources})
target_link_libraries(ritz_complex_core PRIVATE OpenMP::OpenMP_C deps::blas deps::lapacke)
target_include_directories(ritz_complex_core PRIVATE ${mumps_INCLUDE_DIR})
set(complex_parts ritz_complex_core)

# Every CPU kernel takes the backend's device, and none has a use for it.
file(GLOB cpu_sources CONFIGURE_DEPENDS backend/cpu/*.c backend/cpu/dense/*.c)
set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)

file(GLOB simd_sources CONFIGURE_DEPENDS backend/cpu/simd/*.c)
set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-fopenmp-simd")
set_source_files_properties(backend/cpu/simd/compensated.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set(complex_simd_sources ${simd_sources})
list(FILTER complex_simd_sources EXCLUDE REGEX "/(product_[a-z]*|narrow|reflect|francis|sturm|jacobi_lanes)\\.c$")
function(ritz_simd_variant name)
  add_library(ritz_${name} OBJECT ${simd_sources})
  target_link_libraries(ritz_${name} PRIVATE ritz_internal)
  ritz_complex_objects(ritz_complex_${name} ${complex_simd_sources})
  foreach(variant ritz_${name} ritz_complex_${name})
    target_compile_definitions(${variant} PRIVATE SIMD_VARIANT=${name})
    target_compile_options(${variant} PRIVATE ${ARGN})
  endforeach()
  target_sources(ritz_core INTERFACE $<TARGET_OBJECTS:ritz_${name}>)
  set(complex_parts ${complex_parts} ritz_complex_${name} PARENT_SCOPE)
endfunction()
ritz_simd_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  ritz_simd_variant(avx2 -mavx2 -mfma)
  ritz_simd_variant(avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma)
endif()
set(complex_parts ${complex_parts} PARENT_SCOPE) # libritz_mpi joins them with its own

if(RITZ_WITH_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS backend/cuda/*.cu)
  set(complex_cuda_sources ${cuda_sources})
  list(FILTER complex_cuda_sources INCLUDE REGEX "/(groups|vector|filter|krylov|steps|front|front_solve|band[a-z_]*|batch|dense|sparse|algebra)\\.cu$")
  ritz_complex_objects(ritz_complex_cuda_parts ${complex_cuda_sources})
  ritz_join_objects(ritz_complex_cuda ritz_complex_cuda_parts)
  add_library(ritz_cuda MODULE ${cuda_sources} ${PROJECT_BINARY_DIR}/ritz_complex_cuda.o)
  add_dependencies(ritz_cuda ritz_complex_cuda)
  target_link_libraries(ritz_cuda PRIVATE ritz_internal CUDA::cublas CUDA::cusolver ${OpenMP_CXX_LIBRARIES})
  foreach(target ritz_cuda ritz_complex_cuda_parts)
    target_compile_options(${target} PRIVATE -lineinfo -Xcompiler=-Wall,${OpenMP_CXX_FLAGS})
  endforeach()
endif()

if(TARGET deps::matio)
  add_library(ritz_matio MODULE io/matrices/matio/module.c)
  target_link_libraries(ritz_matio PRIVATE ritz_internal deps::matio)
  target_include_directories(ritz_core PRIVATE ${matio_INCLUDE_DIR})
  add_dependencies(ritz_core ritz_matio)
endif()

# With BLAS first, so that MUMPS calls the one that Ritz does.
add_library(ritz_mumps MODULE factor/sequential/module.c)
target_link_libraries(ritz_mumps PRIVATE ritz_internal deps::blas deps::mumps deps::complex_mumps)
target_link_options(ritz_mumps PRIVATE LINKER:--no-as-needed)
add_library(ritz_sequential OBJECT factor/sequential/load.c)
target_link_libraries(ritz_sequential PRIVATE ritz_internal)
target_include_directories(ritz_sequential PRIVATE ${mumps_INCLUDE_DIR})
add_dependencies(ritz_sequential ritz_mumps)
ritz_carry_complex(ritz_sequential ritz_complex ${complex_parts})

# ritz_shared_library(NAME part...) links the core with the parts that bring its MUMPS.
function(ritz_shared_library name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ritz_core ${ARGN})
  add_library(ritz::${name} ALIAS ${name})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(NOT SKBUILD) # a wheel cannot hold links
    set_target_properties(${name} PROPERTIES VERSION 1.${PROJECT_VERSION} SOVERSION 1)
  endif()
  # METIS keeps calling into the library, which therefore stays loaded.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
  if(RITZ_WITH_CUDA)
    add_dependencies(${name} ritz_cuda)
  endif()
endfunction()
ritz_shared_library(ritz ritz_sequential)
