/* Reading and writing a strided operand by ranges of its row-major positions. */
#ifndef AMPKIT_CPU_KERNELS_WALK_H
#define AMPKIT_CPU_KERNELS_WALK_H

#include "cpu/kernels/kernels.h"

#include <ampkit/tensor.h>

#define walk_init SIMD_NAME(walk_init)
#define walk_read SIMD_NAME(walk_read)
#define walk_write SIMD_NAME(walk_write)

/* Dimensions that are contiguous in memory are merged. There is at least one, innermost first. */
typedef struct walk {
    char *data;
    amp_dtype dtype;
    int32_t ndim;
    int64_t element_bytes, count;
    int64_t lengths[AMP_MAX_DIMS], strides[AMP_MAX_DIMS];
} walk;

void walk_init(walk *self, amp_strided operand, const int64_t *shape, int32_t ndim);

/* Move `count` elements from position `start`, to or from dense memory of type `dtype`. */
void walk_read(const walk *self, int64_t start, int64_t count, void *dst, amp_dtype dtype);
void walk_write(const walk *self, int64_t start, int64_t count, const void *src, amp_dtype dtype);

static inline bool walk_is_dense(const walk *self)
{
    return self->ndim == 1 && self->strides[0] == 1;
}

/* Whether every position holds the same element. */
static inline bool walk_is_uniform(const walk *self)
{
    return self->ndim == 1 && (self->strides[0] == 0 || self->count == 1);
}

#endif
