/* For kernels that work on one whole row of a dense array at a time, as floats. */
#ifndef AMPKIT_CPU_KERNELS_ROWWISE_H
#define AMPKIT_CPU_KERNELS_ROWWISE_H

#include "cpu/kernels/convert.h"
#include "cpu/kernels/prefetch.h"

#define rowwise_run SIMD_NAME(rowwise_run)

enum { ROW_TEMPORARIES = 3 };

/* Some rows, and working memory for them. Whole vectors can read `length` of each array. */
typedef struct row_range {
    int64_t task, first, end, length;
    float *temporary[ROW_TEMPORARIES];
} row_range;

typedef struct row_job {
    void (*run)(const void *context, const row_range *range);
    const void *context;
    int64_t rows, length, rows_per_task;
} row_job;

amp_status rowwise_run(const row_job *job);

static inline char *row_address(amp_buffer array, int64_t row, int64_t length)
{
    return cpu_address(array) + row * length * dtype_bytes(array.dtype);
}

/* The start of a row that is soon to be read or written. Memory would otherwise idle while the
 * sums of the present one are worked out. */
static inline void row_prefetch(amp_buffer array, int64_t row, int64_t length)
{
    enum { MOST_BYTES = 4096 };
    prefetch(row_address(array, row, length),
             min_int(length * float_bytes(array.dtype), MOST_BYTES));
}

/* As load_floats(), with `temporary` as the block. */
static inline const float *row_load(float *temporary, amp_buffer array, int64_t row, int64_t length,
                                    float padding)
{
    return load_floats(temporary, row_address(array, row, length), array.dtype, length, padding);
}

static inline void row_store(amp_buffer array, int64_t row, int64_t length, const float *values)
{
    convert_dense(row_address(array, row, length), array.dtype, values, AMP_FLOAT32, length);
}

/* The sum of a[i] * b[i], or of a[i] if `b` is NULL. Short runs keep its error small, and
 * two sums side by side hide the latency of adding. */
static inline float row_dot(const float *a, const float *b, int64_t length)
{
    double total = 0;
    for (int64_t i = 0; i < length;) {
        vf sum = vf_splat(0), other = sum;
        for (int64_t end = min_int(length, i + 64 * (int64_t)VF_LANES); i < end; i += VF_LANES) {
            vf next = b ? vf_mul_add(vf_load(a + i), vf_load(b + i), other)
                        : vf_add(vf_load(a + i), other);
            other = sum;
            sum = next;
        }
        total += vf_sum_lanes(vf_add(sum, other));
    }
    return (float)total;
}

#endif
