/* NVRTC compiles every kernel, in each type and both forms, for the architecture in argv[1].
 * argv[2] may choose among the tests. */
#include "cuda/compile.h"
#include "gpu/host/source.h"
#include "support/check.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static int32_t architecture;

static gpu_binary compiled(const gpu_form *form, cuda_output output)
{
    char *text = gpu_source_new(&cuda_target, form);
    gpu_binary binary = {0};
    assert_ok(cuda_compile(gpu_kernels[form->kernel].name, text, output, &binary));
    free(text);
    return binary;
}

static void assert_gives_cubin(const gpu_form *form)
{
    cuda_output output = cuda_output_for(architecture);
    assert_true(output.is_cubin);
    gpu_binary cubin = compiled(form, output);
    char section[64] = ".text.";
    strncat(section, gpu_kernels[form->kernel].name, 48);
    assert_int_equal(((const Elf64_Ehdr *)cubin.bytes)->e_machine, EM_CUDA);
    assert_non_null(memmem(cubin.bytes, cubin.size, section, strlen(section) + 1));
    free(cubin.bytes);
}

/* y = exp(x) * constant, on aligned float16. */
static gpu_form specialized(int kernel)
{
    gpu_form form = {(u8)kernel, AMP_FLOAT32, .specialized = true, .mode = 32};
    memset(form.types, AMP_FLOAT16, GPU_MAX_OPERANDS);
    if (kernel == KERNEL_gather)
        form.compute = AMP_INT64;
    if (kernel == KERNEL_matmul)
        form.mode = AMP_FLOAT16;
    if (kernel == KERNEL_pointwise) {
        form.mode = 1 | IN_FOURS | PACKED_SLOT | PACKED_SLOT << FIRST_OUTPUT;
        form.code = (program_code){
            1, 3,   1,
            1, {3}, {{AMP_OP_EXP, 0, 0, 0}, {AMP_OP_CONSTANT, 0, 0, 0}, {AMP_OP_MUL, 1, 2, 2}}};
    }
    return form;
}

TEST(every_general_form_compiles)
{
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        for (int compute = AMP_FLOAT32; compute <= AMP_INT64; compute++)
            if (gpu_kernels[kernel].compute_types >> compute & 1)
                assert_gives_cubin(&(gpu_form){(u8)kernel, .compute = (u8)compute});
}

TEST(every_kernel_can_be_specialized)
{
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        gpu_form form = specialized(kernel);
        assert_gives_cubin(&form);
    }
}

/* A GPU newer than the toolkit gets PTX, in which the interpreter must have left no trace. */
TEST(a_specialized_program_keeps_its_values_in_registers_and_loads_vectors)
{
    cuda_output output = cuda_output_for(9999);
    assert_false(output.is_cubin);
    gpu_form form = specialized(KERNEL_pointwise);
    gpu_binary ptx = compiled(&form, output);
    assert_null(strstr(ptx.bytes, ".local"));
    assert_non_null(strstr(ptx.bytes, "ld.global.v"));
    assert_non_null(strstr(ptx.bytes, "st.global.v"));
    free(ptx.bytes);
}

TEST(a_failure_brings_the_compilers_words)
{
    gpu_binary binary = {0};
    assert_fails(cuda_compile("broken", "int x = y;", cuda_output_for(architecture), &binary),
                 AMP_ERR_DEVICE, "\"y\" is undefined");
    assert_int_equal(cuda_output_for(30).architecture, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_general_form_compiles),
        cmocka_unit_test(every_kernel_can_be_specialized),
        cmocka_unit_test(a_specialized_program_keeps_its_values_in_registers_and_loads_vectors),
        cmocka_unit_test(a_failure_brings_the_compilers_words),
    };
    architecture = argc > 1 ? (int32_t)strtol(argv[1], NULL, 10) : 90;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
