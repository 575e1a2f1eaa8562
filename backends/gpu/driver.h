/* What OpenCL and CUDA each supply to the host layer that they share, and what they get from it. */
#ifndef AMPKIT_GPU_DRIVER_H
#define AMPKIT_GPU_DRIVER_H

#include "base/error.h"

#include <ampkit/backend.h>

enum { GPU_MAX_OPERANDS = 18, GPU_MAX_GROUP = 256 };

/* What kernel text depends on. */
typedef struct gpu_target {
    const char *prelude;
    int32_t group; /* items in a group: a power of two, up to GPU_MAX_GROUP */
    bool has_float64;
} gpu_target;

/* One device, as its driver found it. */
typedef struct gpu_hardware {
    void *context;               /* the driver's own; the first argument of its functions */
    gpu_target target;           /* with the device's largest group */
    uint64_t largest_allocation; /* in bytes; 0 for no limit but the memory's size */
    int32_t compute_units;
    bool is_cpu;
    double least_library_work; /* matmuls with fewer multiply-adds skip the library */
    char description[256];
    char identity[768]; /* all that a compiled kernel depends on, beside its text */
} gpu_hardware;

typedef struct gpu_binary {
    void *bytes; /* from malloc() */
    size_t size;
} gpu_binary;

/* A kernel's parameters are its buffers, and then two structs by value. */
typedef struct gpu_call {
    void *kernel;
    int64_t groups;
    int32_t group_size, buffer_count;
    void *buffers[GPU_MAX_OPERANDS]; /* NULL for one that is absent */
    const void *structs[2];
    size_t struct_sizes[2];
} gpu_call;

/* ---- Matmuls, in the form that BLAS libraries take ---- */

/* Each row is dense and `leading` elements from the next; or each column, if `by_columns`. */
typedef struct gpu_matrix {
    amp_buffer buffer;
    bool by_columns;
    int64_t leading, batch_stride;
} gpu_matrix;

/* out [m, n] = alpha * a [m, k] * b [k, n] + bias, with `out` by rows. Sizes and leading
 * strides are from 1 to 2^31 - 1. */
typedef struct gpu_gemm {
    int64_t batch, m, n, k;
    gpu_matrix out, a, b;
    double alpha;
    amp_buffer bias;               /* optional [n], in out's type and aligned to 16 bytes */
    amp_buffer a_factor, b_factor; /* optional: one float32 each, which multiply the sums too */
    void *workspace;               /* a block of the size that the driver asked for */
} gpu_gemm;

/* How the library wants a matmul. The host layer makes copies of what does not comply. */
typedef struct gpu_gemm_rules {
    amp_dtype a, b, out;
    bool takes_bias, takes_factors;
    bool along_k;     /* `a` by rows, and `b` by columns */
    bool is_64_bit;   /* or else a matrix, with its offset and batch, has under 2^31 elements */
    int32_t multiple; /* of n and k, of every stride in elements, and of every offset in bytes */
} gpu_gemm_rules;

/* A device's calls never overlap, and but for `start` they come between `enter` and `leave`, on any
 * thread. Work runs in the order given. */
typedef struct gpu_driver {
    amp_status (*start)(void *context); /* before all else; again later if it fails */
    amp_status (*enter)(void *context); /* optional, as is `leave`; they may nest */
    void (*leave)(void *context);

    void *(*allocate)(void *context, size_t bytes);  /* NULL, with no error if it only lacks room */
    void (*deallocate)(void *context, void *handle); /* work that is queued may still use it */
    /* Host memory, never freed, that `upload` reads from at some time before the next wait. */
    void *(*allocate_staging)(void *context, size_t bytes);
    amp_status (*upload)(void *context, amp_buffer dst, const void *staged, size_t bytes);
    amp_status (*download)(void *context, void *dst, amp_buffer src, size_t bytes); /* waits */
    amp_status (*synchronize)(void *context);

    /* Also gives a binary for `load`, or leaves it empty. */
    amp_status (*compile)(void *context, const char *name, const char *text, void **kernel,
                          gpu_binary *binary);
    void *(*load)(void *context, const char *name, gpu_binary binary); /* NULL, with no error */
    amp_status (*launch)(void *context, const gpu_call *call);
    /* Both NULL if every kernel runs in the device's largest group. */
    int64_t (*largest_group)(void *context, void *kernel);
    void (*unload)(void *context, void *kernel);

    /* These are NULL with no library. The rules are for operands and a result of these types.
     * `multiply` may decline with AMP_ERR_UNSUPPORTED, recording no error. */
    gpu_gemm_rules (*rules)(void *context, amp_dtype a, amp_dtype b, amp_dtype out);
    size_t (*workspace_bytes)(void *context, const gpu_gemm *gemm);
    amp_status (*multiply)(void *context, const gpu_gemm *gemm);
} gpu_driver;

/* A table, which lasts for good, for `count` devices of a type. NULL with an error. */
const amp_backend *gpu_backend_new(const char *device_type, const gpu_driver *driver,
                                   const gpu_hardware *devices, int32_t count, const char *isa);

#endif
