add_library(matmul_support OBJECT matrices.c contract.c)
target_link_libraries(matmul_support PUBLIC test_support)

function(add_matmul_test name)
  ampkit_add_test(matmul_${name} ${ARGN} SOURCES $<TARGET_OBJECTS:matmul_support>)
endfunction()

# Runs a test again, with AMPKIT_ONEDNN set to `setting`.
function(repeat_with_onednn name setting)
  add_test(NAME matmul_${name}.onednn_${setting} COMMAND test_matmul_${name})
  set_tests_properties(matmul_${name}.onednn_${setting} PROPERTIES
                       ENVIRONMENT AMPKIT_ONEDNN=${setting})
endfunction()

add_matmul_test(layouts EACH_ISA)
add_matmul_test(precision EACH_ISA)
add_matmul_test(families)
add_matmul_test(training EACH_ISA)
add_matmul_test(packing EACH_ISA)
add_matmul_test(tensors)
ampkit_add_test(matmul_plan INTERNAL)

# Each int8 kernel that this processor has. On one with AMX, oneDNN would take the larger shapes.
add_matmul_test(int8 SOURCES int8_reference.c)
add_matmul_test(int8_modes EACH_ISA)
set_tests_properties(matmul_int8_modes PROPERTIES ENVIRONMENT AMPKIT_MATMUL=int8)
set_tests_properties(matmul_int8 PROPERTIES
                     ENVIRONMENT AMPKIT_ONEDNN=0 SKIP_RETURN_CODE 77 LABELS kernels)
add_dependencies(kernel_tests test_matmul_int8)
if(TARGET ampkit_matmul_avx2)
  set(int8_isas avx512 avx2-vnni avx2)
elseif(TARGET ampkit_matmul_neon)
  set(int8_isas neon-dot)
endif()
foreach(isa ${int8_isas})
  add_test(NAME matmul_int8.${isa} COMMAND test_matmul_int8)
  set_tests_properties(matmul_int8.${isa} PROPERTIES
                       ENVIRONMENT "AMPKIT_ISA=${isa};AMPKIT_ONEDNN=0" SKIP_RETURN_CODE 77 LABELS kernels)
endforeach()

if(TARGET ampkit_onednn)
  add_matmul_test(onednn)
  add_dependencies(test_matmul_onednn ampkit_onednn)
  repeat_with_onednn(layouts always)
  repeat_with_onednn(precision always)
  repeat_with_onednn(packing always)
endif()

if(TARGET ampkit_matmul_avx2)
  # The families are for the fast engines, which the instruction sets below this one lack.
  add_test(NAME matmul_families.avx2 COMMAND test_matmul_families)
  set_tests_properties(matmul_families.avx2 PROPERTIES ENVIRONMENT AMPKIT_ISA=avx2)
  # A processor with both AVX-512 and AVX-VNNI never chooses the second, and nothing emulates it.
  add_test(NAME matmul_precision.avx2-vnni COMMAND test_matmul_precision)
  set_tests_properties(matmul_precision.avx2-vnni PROPERTIES ENVIRONMENT AMPKIT_ISA=avx2-vnni)
endif()

# One with bf16 instructions would leave the int16 engine only float16.
if(TARGET ampkit_matmul_avx512)
  foreach(name families packing)
    add_test(NAME matmul_${name}.avx512-vnni COMMAND test_matmul_${name})
    set_tests_properties(matmul_${name}.avx512-vnni PROPERTIES ENVIRONMENT AMPKIT_ISA=avx512-vnni)
  endforeach()
endif()
