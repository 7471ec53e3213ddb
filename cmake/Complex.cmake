# What is written over `scalar` (src/base/scalar.h) is compiled a second time, for complex numbers. Those objects are
# joined into one whose symbols are local, but for those marked SCALAR_ENTRY, so that both can lie in one library.
include(CheckCCompilerFlag)

# Without it each product calls a function that sorts out infinities. Division keeps its scaling.
check_c_compiler_flag(-fcx-fortran-rules RITZ_HAS_FORTRAN_RULES)

function(ritz_complex_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PRIVATE ritz_internal)
  target_compile_definitions(${name} PRIVATE SCALAR_IS_COMPLEX)
  if(RITZ_HAS_FORTRAN_RULES)
    # GCC 12 can take the wrong lane for a complex product that is used after its vectorized loop. The kernels that need
    # vectors spell them out.
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:C>:-fcx-fortran-rules;-fno-tree-loop-vectorize>")
  endif()
endfunction()

# ritz_join_objects(NAME target...) makes BUILD/NAME.o, and a target NAME for it.
function(ritz_join_objects name)
  set(joined ${PROJECT_BINARY_DIR}/${name}.o)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_custom_command(OUTPUT ${joined}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${joined}.part ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined}.part ${joined}
    DEPENDS ${ARGN} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name} DEPENDS ${joined})
endfunction()

# ritz_carry_complex(CARRIER NAME target...) joins those, and gives the result to whatever links the carrier.
function(ritz_carry_complex carrier name)
  ritz_join_objects(${name} ${ARGN})
  target_sources(${carrier} INTERFACE ${PROJECT_BINARY_DIR}/${name}.o)
  add_library(${name}_carried INTERFACE)
  add_dependencies(${name}_carried ${name})
  target_link_libraries(${carrier} INTERFACE ${name}_carried)
endfunction()
