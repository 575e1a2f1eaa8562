# libFuzzer comes with Clang, and is of use only beside the sanitizers.
if(NOT (AMPKIT_SANITIZE AND AMPKIT_TRAIN AND CMAKE_C_COMPILER_ID STREQUAL Clang))
  return()
endif()

# The core's readers and all of train/ are compiled again with coverage. The linker prefers these
# to the library's. The two halves have private headers of the same names, so are built apart.
file(GLOB core_readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.c)
add_library(fuzzed_core OBJECT ${core_readers})
target_compile_options(fuzzed_core PRIVATE -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed_core PRIVATE ampkit_private)

file(GLOB_RECURSE train_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/train/*.c)
add_library(fuzzed_train STATIC ${train_sources} fuzz.c)
target_compile_options(fuzzed_train PUBLIC -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed_train PUBLIC ampkit_train_private test_support)

# add_fuzzer(<name> <runs> <seed files>...) builds fuzz_<name>.c. The test is a short pass with a
# fixed seed. Run the program itself for a long one.
function(add_fuzzer name runs)
  add_executable(fuzz_${name} fuzz_${name}.c $<TARGET_OBJECTS:fuzzed_core>)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_train $<LINK_ONLY:ampkit_internal>)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  list(JOIN ARGN , seeds)
  add_test(NAME fuzz_${name}
           COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=4096 -timeout=10 -malloc_limit_mb=256
                   -verbosity=0 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict -seed_inputs=${seeds})
  set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endfunction()

set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
add_fuzzer(safetensors 30000 ${seeds}/small.safetensors ${seeds}/index.json
           ${PROJECT_SOURCE_DIR}/tests/io/version-1.safetensors)
add_fuzzer(idx 30000 ${seeds}/images.idx ${seeds}/labels.idx.gz)
add_fuzzer(tokens 5000 ${seeds}/tokens.bin ${seeds}/labels.idx.gz)
add_fuzzer(jsonl 5000 ${seeds}/examples.jsonl)
add_fuzzer(tokenizer 5000 ${seeds}/byte-level.json ${seeds}/byte-fallback.json ${seeds}/pattern.txt)
add_fuzzer(chat 5000 ${seeds}/turns.jinja ${seeds}/values.jinja)
