#include "gpu/host/source.h"

#include "base/memory.h"
#include "formats/float8.h"

#include <inttypes.h>
#include <stdio.h>

/* The build embeds each file of kernels/. */
extern const char gpu_text_arguments[], gpu_text_common[], gpu_text_teams[], gpu_text_tiles[],
    gpu_text_philox[], gpu_text_scores[];
#define DECLARE_TEXT(name, ...) extern const char gpu_text_##name[];
EACH_KERNEL(DECLARE_TEXT)

#define DESCRIBE(name, operands, types, ...)                                                       \
    {#name, gpu_text_##name, {__VA_ARGS__}, operands, types},
const gpu_kernel gpu_kernels[KERNEL_COUNT] = {EACH_KERNEL(DESCRIBE)};

#define NAMED(constant) {#constant, constant},

/* The public constants that kernels use. */
static const struct {
    const char *name;
    int value;
} constants[] = {
    // clang-format off
    NAMED(AMP_FLOAT32) NAMED(AMP_BFLOAT16) NAMED(AMP_FLOAT16) NAMED(AMP_FLOAT64) NAMED(AMP_INT64)
    NAMED(AMP_INT8) NAMED(AMP_UINT8) NAMED(AMP_INT16) NAMED(AMP_UINT16) NAMED(AMP_INT32)
    NAMED(AMP_UINT32)
    NAMED(AMP_BOOL) EACH_FLOAT8_DTYPE(NAMED) NAMED(AMP_REDUCE_SUM) NAMED(AMP_REDUCE_SUM_SQUARES)
    NAMED(AMP_OP_CONSTANT) NAMED(AMP_OP_INDEX) NAMED(AMP_OP_ADD) NAMED(AMP_OP_SUB) NAMED(AMP_OP_MUL)
    NAMED(AMP_OP_DIV) NAMED(AMP_OP_MUL_ADD) NAMED(AMP_OP_NEG) NAMED(AMP_OP_ABS) NAMED(AMP_OP_MAX)
    NAMED(AMP_OP_MIN) NAMED(AMP_OP_EQUAL) NAMED(AMP_OP_LESS) NAMED(AMP_OP_LESS_EQUAL)
    NAMED(AMP_OP_SELECT) NAMED(AMP_OP_SQRT) NAMED(AMP_OP_EXP) NAMED(AMP_OP_LOG) NAMED(AMP_OP_COS)
    NAMED(AMP_OP_POW) NAMED(AMP_OP_TO_FLOAT32) NAMED(AMP_OP_TANH) NAMED(AMP_OP_ERFC)
    NAMED(AMP_OP_LOG1P) NAMED(AMP_OP_TO_BFLOAT16) NAMED(AMP_OP_TO_FLOAT16)
    NAMED(AMP_OP_ROUND_STOCHASTIC) NAMED(AMP_OP_SIN)
    // clang-format on
};

static void define(FILE *text, const char *name, int value)
{
    fprintf(text, "#define %s %d\n", name, value);
}

#define TYPE_BIT(type) | (u64)1 << (type)

/* `others` are the types of that size which are no amp_dtype. */
static void define_types_of_size(FILE *text, size_t bytes, u64 others)
{
    u64 types = others;
    for (int type = AMP_DTYPE_DEFAULT + 1; type < TYPE_BITS8; type++)
        types |= (u64)(amp_dtype_size((amp_dtype)type) == bytes) << type;
    fprintf(text, "#define TYPES_OF_%zu_BYTES %#" PRIx64 "\n", bytes, types);
}

static void define_type_sets(FILE *text)
{
    fprintf(text, "#define FLOAT8_TYPES %#" PRIx64 "\n", 0 EACH_FLOAT8_DTYPE(TYPE_BIT));
    define_types_of_size(text, 2, (u64)1 << TYPE_BITS16);
    define_types_of_size(text, 4, (u64)1 << TYPE_BITS32);
    define_types_of_size(text, 8, 0);
}

/* As calls of pointwise.cl's macros. */
static void write_program(FILE *text, const program_code *code)
{
    define(text, "CONSTANT_WORDS", code->constant_words);
    fputs("#define PROGRAM", text);
    for (int i = 0; i < code->input_count; i++)
        fprintf(text, " INPUT(%d)", i);
    for (int i = 0; i < code->step_count; i++) {
        program_step step = code->steps[i];
        int value = code->input_count + i;
        if (step.opcode == AMP_OP_CONSTANT)
            fprintf(text, " CONSTANT(%d, %d)", value, step.a);
        else if (step.opcode == AMP_OP_INDEX)
            fprintf(text, " INDEX(%d)", value);
        else
            fprintf(text, " STEP(%d, %d, %d, %d, %d)", value, step.opcode, step.a, step.b, step.c);
    }
    for (int i = 0; i < code->output_count; i++)
        fprintf(text, " OUTPUT(%d, %d, %d)", FIRST_OUTPUT + i, code->input_count + i + 1,
                code->results[i]);
    fputs("\n", text);
}

static void write_definitions(FILE *text, const gpu_target *target, const gpu_form *form)
{
    int32_t operands = gpu_kernels[form->kernel].operand_count;
    for (int32_t i = 0; i < COUNT_OF(constants); i++)
        define(text, constants[i].name, constants[i].value);
    define_type_sets(text);
    define(text, "GROUP", target->group);
    define(text, "HAS_FLOAT64", target->has_float64);
    define(text, "OPERANDS", operands);
    define(text, "COMPUTE", form->compute);
    define(text, "SPECIALIZED", form->specialized);
    if (!form->specialized)
        return;
    define(text, "FIXED_MODE", form->mode);
    for (int32_t i = 0; i < operands; i++)
        fprintf(text, "#define FIXED_TYPE_%d %d\n", i, form->types[i]);
    if (form->kernel == KERNEL_pointwise)
        write_program(text, &form->code);
}

char *gpu_source_new(const gpu_target *target, const gpu_form *form)
{
    const gpu_kernel *kernel = &gpu_kernels[form->kernel];
    char *source = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&source, &length);
    if (text) {
        write_definitions(text, target, form);
        fprintf(text, "%s%s%s", target->prelude, gpu_text_arguments, gpu_text_common);
        for (int32_t i = 0; i < COUNT_OF(kernel->helpers) && kernel->helpers[i]; i++)
            fputs(kernel->helpers[i], text);
        /* Compilers then report a line of the kernel's own file. */
        fprintf(text, "#line 1\n%s", kernel->text);
        bool complete = !ferror(text);
        if (fclose(text) == 0 && complete && source)
            return source;
    }
    free(source);
    return FAIL_NULL(AMP_ERR_MEMORY, "out of memory for the text of the %s kernel", kernel->name);
}
