/* What the host passes to the kernels, by value. Both sides compile this file, so its structs have
 * no padding, and with a kernel's buffers they fit the 1024 bytes that OpenCL 1.2 promises. */
#ifndef AMPKIT_GPU_ARGUMENTS_H
#define AMPKIT_GPU_ARGUMENTS_H

#ifndef GROUP
#include <stdint.h>
typedef uint8_t u8;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
#endif

/* Beside amp_dtype's values: types for moving elements unchanged. A set of types is 64 bits. */
enum { TYPE_BITS8 = 61, TYPE_BITS16, TYPE_BITS32 };

/* Beside amp_opcode's: a positive float32, rounded down to a power of two; NaN stays. */
enum { OP_POWER_OF_TWO = 255 };

/* Beside amp_reducer's. */
enum { REDUCE_MAX_MAGNITUDE = 15 };

/* ---- Pointwise programs ---- */

enum {
    FIRST_OUTPUT = 8, /* the inputs' slots come before it */
    SKIP_SLOT = 16,
    PROGRAM_VALUES = 64,
    POINTWISE_WORDS = 112
};

/* A pointwise launch's mode: the number of dimensions, and then these. */
enum {
    DIMENSIONS_MASK = 15,
    IN_FOURS = 1 << 4,      /* an item has four neighbours along the last dimension */
    PACKED_SLOT = 1 << 5,   /* shifted by a slot: its four are one aligned vector */
    REPEATED_SLOT = 1 << 21 /* shifted by an input's slot: its four are one element */
};

/* A constant's `a` is its place among the words. */
typedef struct program_step {
    u8 opcode, a, b, c;
} program_step;

typedef struct program_code {
    u8 input_count, step_count, output_count, constant_words;
    u8 results[8];
    program_step steps[PROGRAM_VALUES];
} program_code;

typedef struct pointwise_args {
    i64 first_index;
    u32 count;
    program_code code;
    /* The constants, the shape, each input's strides, and each output's. */
    i32 words[POINTWISE_WORDS];
} pointwise_args;

/* ---- Teams ---- */

/* The mode of a kernel that works in teams: their size, and then these. */
enum {
    TEAM_SIZE_MASK = 1023,
    TEAMS_INTERLEAVE = 1 << 10, /* neighbouring items are in neighbouring teams */
    KERNEL_FLAG = 1 << 11       /* this bit and those above it are the kernel's own */
};

/* A dense array [outer, length, inner], with each run along the middle cut into chunks. */
typedef struct team_shape {
    i64 outer, length, inner;
    i64 chunks, chunk_length;
} team_shape;

typedef struct reduce_args {
    team_shape shape;
    u64 divisor; /* the bits of a `real` */
} reduce_args;

typedef struct cross_entropy_args {
    team_shape shape;
    i64 ignore_index;
    float smoothing, spread; /* the second is each class's share of the first */
} cross_entropy_args;

typedef struct layer_norm_args {
    team_shape shape;
    float eps, unused;
} layer_norm_args;

/* ---- Tiles ---- */

enum { TILE = 32 };

typedef struct matrix_strides {
    i64 row, col, batch;
} matrix_strides;

/* The mode is the type that the result is rounded to. */
typedef struct matmul_args {
    i64 m, n, k;
    matrix_strides out, a, b, addend, a_scale, b_scale;
    u64 alpha, beta; /* the bits of `real`s */
} matmul_args;

typedef struct transpose_args {
    i64 rows, cols;
    matrix_strides dst, src;
} transpose_args;

/* ---- Attention ---- */

enum { ATTENTION_STACK_DIMS = 3 };

/* The mode: whether to apply dropout, and for backward which of its two launches this is. */
enum { ATTENTION_DROPOUT = 1, ATTENTION_DELTAS = 2 };

typedef struct attention_strides {
    i64 stack[ATTENTION_STACK_DIMS], row, col;
} attention_strides;

typedef struct attention_args {
    i64 stack[ATTENTION_STACK_DIMS], matrices;
    i64 queries, keys, head_dim, value_dim;
    i64 group;    /* the query heads that share a head of k and v */
    i64 diagonal; /* query i sees no key after key i + diagonal */
    u64 seed, position;
    float scale, dropout, kept_factor, unused;
    attention_strides q, k, v, mask, out; /* in backward the last is of out's gradient */
    attention_strides grad_q, grad_k, grad_v;
} attention_args;

/* ---- The others ---- */

typedef struct rows_args {
    i64 rows, width, count;
    i64 owners; /* scatter-add: how many items share a column; a power of two */
} rows_args;

typedef struct index_args {
    i64 count, limit;
    i64 are_labels, ignored; /* a label that is out of range and no error */
} index_args;

/* In the device's memory: the first index out of range since the host last looked. */
typedef struct bad_index {
    i64 is_set, is_label, index, limit;
} bad_index;

/* The mode is 1 for normal values. */
typedef struct random_args {
    i64 count;
    u64 seed, position;
} random_args;

enum { UNSCALE_ARRAYS = 16, UNSCALE_EACH = 8 /* elements for an item */ };

typedef struct unscale_args {
    i64 counts[UNSCALE_ARRAYS], first_group[UNSCALE_ARRAYS];
} unscale_args;

#endif
