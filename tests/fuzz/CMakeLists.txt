# libFuzzer comes with Clang, and is of use only beside the sanitizers.
if(NOT (AMPKIT_SANITIZE AND AMPKIT_PROGRAM AND CMAKE_C_COMPILER_ID STREQUAL Clang))
  return()
endif()

# Only the readers are compiled again with coverage. The linker prefers these to the library's.
file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.c
     ${PROJECT_SOURCE_DIR}/cli/data/*.c)
add_library(fuzzed_readers OBJECT ${readers} ${PROJECT_SOURCE_DIR}/cli/failure.c fuzz.c)
target_include_directories(fuzzed_readers PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_compile_options(fuzzed_readers PUBLIC -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed_readers PUBLIC test_support ampkit_internal PkgConfig::ZLIB)

# The test is a short pass with a fixed seed. Run the program itself for a long one.
function(add_fuzzer name runs)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_readers)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz_${name}
           COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=4096 -timeout=10 -malloc_limit_mb=256
                   -verbosity=0 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict ${ARGN})
  set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endfunction()

set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
add_fuzzer(safetensors 30000
           -seed_inputs=${seeds}/small.safetensors,${seeds}/index.json,${PROJECT_SOURCE_DIR}/tests/io/version-1.safetensors)
add_fuzzer(idx 50000 -seed_inputs=${seeds}/images.idx,${seeds}/labels.idx.gz)
add_fuzzer(tokens 20000 -seed_inputs=${seeds}/tokens.bin,${seeds}/labels.idx.gz)
