# The readers alone, built by clang with libFuzzer and the sanitizers. `fuzz/run` builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(ritz_fuzz LANGUAGES C CXX)

set(src ${PROJECT_SOURCE_DIR}/../src)
file(GLOB_RECURSE readers CONFIGURE_DEPENDS ${src}/io/*.c ${src}/mesh/*.c)
list(FILTER readers EXCLUDE REGEX "/matio/")
add_executable(target target.c small_machine.c ${readers} ${src}/matrix/matrix.c ${src}/matrix/assemble.c
  ${src}/base/scope.c ${src}/base/sort.c ${src}/base/status.c ${src}/base/team.c ${src}/base/number.cpp)
target_compile_features(target PRIVATE c_std_11 cxx_std_17)
target_include_directories(target PRIVATE . ${src} ${src}/../include)
# matio parses .mat files, and it is not ours to fuzz.
target_compile_definitions(target PRIVATE _GNU_SOURCE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION RITZ_WITH_MATIO=0)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(target PRIVATE -O1 -g ${sanitizers})
target_link_libraries(target PRIVATE ${sanitizers} z zip m)
