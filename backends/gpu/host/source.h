/* The kernels, and the text that compiles to one form of one of them. */
#ifndef AMPKIT_GPU_HOST_SOURCE_H
#define AMPKIT_GPU_HOST_SOURCE_H

#include "gpu/driver.h"
#include "gpu/kernels/arguments.h"

enum { IN_FLOAT32 = 1 << AMP_FLOAT32, IN_FLOATS = IN_FLOAT32 | 1 << AMP_FLOAT64 };
enum { IN_INT64 = 1 << AMP_INT64, IN_ALL = IN_FLOATS | IN_INT64 };

/* Each kernel's name and file, its operands, the types it computes in, and files that it needs. */
#define EACH_KERNEL(X)                                                                             \
    X(pointwise, 17, IN_ALL, NULL)                                                                 \
    X(transpose, 2, IN_FLOAT32 | IN_INT64, gpu_text_tiles)                                         \
    X(matmul, 6, IN_FLOATS, gpu_text_tiles)                                                        \
    X(reduce, 4, IN_ALL, gpu_text_teams)                                                           \
    X(softmax, 2, IN_FLOAT32, gpu_text_teams)                                                      \
    X(softmax_backward, 3, IN_FLOAT32, gpu_text_teams)                                             \
    X(cross_entropy, 5, IN_FLOAT32, gpu_text_teams)                                                \
    X(cross_entropy_backward, 6, IN_FLOAT32, gpu_text_teams)                                       \
    X(layer_norm, 6, IN_FLOAT32, gpu_text_teams)                                                   \
    X(layer_norm_backward, 6, IN_FLOAT32, gpu_text_teams)                                          \
    X(layer_norm_partials, 6, IN_FLOAT32, gpu_text_teams)                                          \
    X(attention, 7, IN_FLOAT32, gpu_text_tiles, gpu_text_philox, gpu_text_scores)                  \
    X(attention_backward, 11, IN_FLOAT32, gpu_text_tiles, gpu_text_philox, gpu_text_scores)        \
    X(check_indices, 2, IN_INT64, NULL)                                                            \
    X(gather, 3, IN_INT64, NULL)                                                                   \
    X(scatter_add, 3, IN_FLOATS, NULL)                                                             \
    X(random_fill, 1, IN_FLOAT32, gpu_text_philox)                                                 \
    X(unscale, 18, IN_FLOATS, NULL)

#define KERNEL_ID(name, ...) KERNEL_##name,
typedef enum gpu_kernel_id { EACH_KERNEL(KERNEL_ID) KERNEL_COUNT } gpu_kernel_id;

typedef struct gpu_kernel {
    const char *name, *text, *helpers[3];
    int32_t operand_count, compute_types;
} gpu_kernel;

extern const gpu_kernel gpu_kernels[KERNEL_COUNT];

/* One form of a kernel. It has no padding, and is compared as bytes. The general form is 0 after
 * `compute`. */
typedef struct gpu_form {
    u8 kernel, compute;
    u8 specialized, unused;
    i32 mode;
    u8 types[GPU_MAX_OPERANDS + 2];
    program_code code; /* of a pointwise program */
} gpu_form;

/* The caller frees it. NULL with an error. */
char *gpu_source_new(const gpu_target *target, const gpu_form *form);

#endif
