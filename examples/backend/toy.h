/* "toy": a whole back end, with only what backend.h requires.
 *
 * It is written to be read, not to be fast. Each primitive reads its operands into dense arrays,
 * computes with plain loops, and writes the result back. */
#ifndef TOY_H
#define TOY_H

#include <ampkit/backend.h>

enum { TOY_DEVICES = 2 };

/* An element, upcast: `whole` if it was read as AMP_INT64, and `real` if as AMP_FLOAT64. */
typedef union toy_value {
    double real;
    int64_t whole;
} toy_value;

/* Elements of device memory, in row-major order. NULL strides mean that they are dense. */
typedef struct toy_view {
    amp_buffer buffer;
    const int64_t *strides, *shape;
    int32_t ndim;
} toy_view;

#define TOY_DENSE(buffer, count) ((toy_view){buffer, NULL, (const int64_t[]){count}, 1})

int64_t toy_count(toy_view view);

/* Host memory for the caller to free, zeroed or read as `dtype`. NULL after an error. */
void *toy_scratch(int64_t count, size_t size);
void *toy_read(toy_view view, amp_dtype dtype);

/* Stores `values` of type `dtype`, and frees them. NULL passes an earlier error on. */
amp_status toy_write(toy_view view, void *values, amp_dtype dtype);

/* `value` as the nearest one of a floating-point type. */
double toy_round(double value, amp_dtype dtype);

void *toy_allocate(amp_backend_device device, size_t bytes);
void toy_deallocate(amp_backend_device device, void *handle);
amp_status toy_upload(amp_backend_device device, amp_buffer dst, const void *src, size_t bytes);
amp_status toy_download(amp_backend_device device, void *dst, amp_buffer src, size_t bytes);
amp_status toy_copy(amp_backend_device device, const amp_copy_launch *launch);
amp_status toy_pointwise(amp_backend_device device, const amp_pointwise_launch *launch);
amp_status toy_reduce(amp_backend_device device, const amp_reduce_launch *launch);
amp_status toy_matmul(amp_backend_device device, const amp_matmul_launch *launch);
amp_status toy_random(amp_backend_device device, const amp_random_launch *launch);
amp_status toy_gather(amp_backend_device device, const amp_rows_launch *launch);
amp_status toy_scatter_add(amp_backend_device device, const amp_rows_launch *launch);

#endif
