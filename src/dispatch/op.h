/* What describes an op. Each is a constant in the file of its family, under src/ops. */
#ifndef AMPKIT_DISPATCH_OP_H
#define AMPKIT_DISPATCH_OP_H

#include "device/program.h"
#include "tape/node.h"

enum { OP_MAX_INPUTS = 8, OP_MAX_OUTPUTS = 4 };

typedef struct op_def op_def;

/* A pointwise program that a graph fuses into a matmul. All operands have the result's shape. */
typedef struct op_epilogue {
    const program *program;
    amp_dtype compute;
    amp_tensor *const *inputs, *const *outputs;
} op_epilogue;

/* One use of an op. Its wrapper sets the first three fields, and the next three if it must. */
typedef struct op_call {
    const op_def *op;
    amp_tensor **inputs;
    const void *attributes; /* plain data, of the op's own type */
    amp_dtype dtype;        /* the result's, if the caller or autocast has chosen one */
    amp_matmul_mode matmul; /* exact, unless autocast or a backward has chosen */
    amp_matmul_role role;
    device *device;
    int32_t input_count; /* the op's own, unless the wrapper of one that takes a list sets it */
    amp_dtype compute;   /* what an expression ran in */
    amp_tensor *into;    /* set by dispatch_into() */
    const op_epilogue *epilogue;
    /* Autocast sets these for an OP_MATMUL that no observer sees. */
    amp_dtype autocast_dtype;   /* if set, float32 operands were left for the matmul to round */
    struct cached_cast *weight; /* the weight cache's entry for the second operand, or NULL */
} op_call;

/* The layout that PyTorch gives a result: see tensor/torch_layout.h. It gets the call as it was
 * given, before autocast replaced any input. */
typedef tensor_layout (*layout_rule)(const op_call *given, const tensor_shape *shape);

/* A result, as the shape rule describes it. It starts out zeroed, on the inputs' device. */
typedef struct op_output {
    amp_dtype dtype;
    amp_dtype operand_dtype; /* what an expression works on, if that is not the result's type */
    device *device;
    tensor_layout layout;
    layout_rule torch_layout; /* NULL if the layout above is PyTorch's */
    bool has_strides; /* else only the layout's shape is set, and the result is contiguous */
    bool follows_torch_layout; /* the kernel writes any layout, so the dispatcher may choose it */
} op_output;

/* A case for the tests that every op gets. `inputs` lists shapes, as in "2x3 3 . - 4<5":
 * "." has no dimensions, "-" is amp_none(), and "4<5" is four int64 values below 5.
 * After a shape, "?" asks for bool, "+" for positive values, "%" for probabilities and "!" for
 * values that all differ. */
typedef struct op_sample {
    const char *inputs;
    const void *attributes;
} op_sample;

#define SAMPLES(...) ((const op_sample[]){__VA_ARGS__, {0}})

#define INPUT(index) (1U << (index))
#define OUTPUT(index) (1U << (OP_MAX_INPUTS + (index)))

typedef amp_status (*op_launch)(const op_call *call, amp_tensor *const *outputs);

/* A graph may defer the launch of an elementwise op, and of any kind but the first. */
typedef enum op_kind {
    OP_OTHER,
    OP_PURE, /* it reads only its inputs and attributes, and no value can make it fail */
    OP_COPY, /* it is tensor_copy() */
    /* A matmul: it rounds to its first input's type, whatever the result's, and takes an
     * epilogue. */
    OP_MATMUL
} op_kind;

/* The offset of a member in an op's attributes, plus 1. 0 means none. */
#define PLACE_OF(type, member) (offsetof(type, member) + 1)

enum { OP_MAX_STATE = 3 };

/* What a graph needs to replay an op, and may do to make it faster. Most ops need none of it. */
typedef struct op_traits {
    size_t rng_range;           /* the random_range that its wrapper took just before */
    size_t state[OP_MAX_STATE]; /* borrowed tensors that it reads, and may write */

    op_kind kind;
    /* Float32 INPUT()s and OUTPUT()s that may be 16-bit instead, with the effect of a cast. */
    uint32_t converts;
} op_traits;

struct op_def {
    const char *name;      /* in messages, and its key in the policy table */
    int32_t input_count;   /* 0 for a list of any length, with none optional or saved */
    int32_t extra_outputs; /* beyond the result: statistics that only its backward reads */
    size_t attribute_bytes;
    uint32_t optional; /* the INPUT()s that may be amp_none() */

    /* Checks the inputs and describes the outputs. */
    amp_status (*infer)(const op_call *call, op_output *outputs);

    /* An op has one of these two, or neither if its result is a view of input 0. `launch` runs in a
     * scope. An op with an `expression` also accepts CPU scalars beside tensors on another
     * device. */
    op_launch launch;
    value_id (*expression)(program *p, const void *attributes);

    /* Under the fp32 policy, it reads 16-bit inputs as they are, and gets `dtype` set instead. */
    bool reads_low_precision;

    /* It takes float8, which other kernels do not, and autocast leaves its operands alone. */
    bool handles_float8;
    bool allows_float8; /* it only picks or compares elements; autocast applies as ever */

    /* Ops that need its result in backward recompute it instead of saving it. Such an op has no
     * attributes, and every gradient saves all its inputs. */
    bool is_cheap;

    bool only_copies;      /* like a view, it ignores precision overrides */
    bool is_user_function; /* it has no kernel, and stands for a user's function */

    op_traits traits;

    backward_function backward;
    uint32_t saves[OP_MAX_INPUTS]; /* the INPUT()s and OUTPUT()s that each gradient needs */
    const op_sample *samples;
};

#endif
