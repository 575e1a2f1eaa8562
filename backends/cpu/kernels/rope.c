/* Rotary position embeddings. A head is short, so it goes from memory to memory in registers. */
#include "cpu/kernels/convert.h"
#include "cpu/kernels/task_size.h"

typedef struct rope_job {
    const rope_launch *launch;
    int64_t heads, heads_per_task;
} rope_job;

/* The two halves of one head. */
typedef struct halves {
    char *first, *second;
    amp_dtype dtype;
} halves;

static inline halves head_at(amp_strided operand, const int64_t *index, int64_t half)
{
    int64_t offset = 0, bytes = float_bytes(operand.buffer.dtype);
    for (int32_t d = 0; d < ROPE_OUTER_DIMS; d++)
        offset += index[d] * operand.strides[d];
    char *first = (char *)operand.buffer.handle + operand.buffer.offset + offset * bytes;
    return (halves){first, first + half * bytes, operand.buffer.dtype};
}

/* Up to a vector's worth, from element `i` on. */
static inline vf load_lanes(const char *src, amp_dtype dtype, int64_t i, int64_t lanes)
{
    float block[VF_LANES];
    if (lanes < VF_LANES)
        return vf_load(load_floats(block, src + i * float_bytes(dtype), dtype, lanes, 0));
    if (dtype == AMP_FLOAT32)
        return load_vector(src, AMP_FLOAT32, i);
    return dtype == AMP_BFLOAT16 ? load_vector(src, AMP_BFLOAT16, i)
                                 : load_vector(src, AMP_FLOAT16, i);
}

static inline void store_lanes(char *dst, amp_dtype dtype, int64_t i, int64_t lanes, vf values)
{
    if (lanes == VF_LANES) {
        store_vector(dst, dtype, i, values);
        return;
    }
    float block[VF_LANES];
    vf_store(block, values);
    convert_dense(dst + i * float_bytes(dtype), dtype, block, AMP_FLOAT32, lanes);
}

static void rotate_head(const rope_launch *launch, const int64_t *index)
{
    int64_t half = launch->head_dim / 2;
    const halves y = head_at(launch->y, index, half), x = head_at(launch->x, index, half);
    const halves cos = head_at(launch->cos, index, half), sin = head_at(launch->sin, index, half);
    /* In the transpose the sines change places, and signs. */
    const char *sin_of_first = launch->transposed ? sin.second : sin.first;
    const char *sin_of_second = launch->transposed ? sin.first : sin.second;
    const vf sign = vf_splat(launch->transposed ? -1 : 1);
    for (int64_t i = 0; i < half; i += VF_LANES) {
        int64_t lanes = min_int(half - i, VF_LANES);
        vf a = load_lanes(x.first, x.dtype, i, lanes), b = load_lanes(x.second, x.dtype, i, lanes);
        vf from_b = vf_mul(vf_mul(b, vf_neg(sign)), load_lanes(sin_of_first, sin.dtype, i, lanes));
        vf from_a = vf_mul(vf_mul(a, sign), load_lanes(sin_of_second, sin.dtype, i, lanes));
        store_lanes(y.first, y.dtype, i, lanes,
                    vf_mul_add(a, load_lanes(cos.first, cos.dtype, i, lanes), from_b));
        store_lanes(y.second, y.dtype, i, lanes,
                    vf_mul_add(b, load_lanes(cos.second, cos.dtype, i, lanes), from_a));
    }
}

static void rotate_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const rope_job *job = context;
    const int64_t *outer = job->launch->outer;
    int64_t first = task * job->heads_per_task;
    int64_t index[] = {first / outer[2] / outer[1], first / outer[2] % outer[1], first % outer[2]};
    for (int64_t left = min_int(job->heads_per_task, job->heads - first); left > 0; left--) {
        rotate_head(job->launch, index);
        for (int32_t d = ROPE_OUTER_DIMS - 1; ++index[d] == outer[d] && d > 0; d--)
            index[d] = 0;
    }
}

void rope_kernel(const rope_launch *launch)
{
    int32_t threads = amp_get_num_threads();
    int64_t heads = launch->outer[0] * launch->outer[1] * launch->outer[2];
    rope_job job = {launch, heads,
                    ceil_div(task_elements(heads * launch->head_dim, threads), launch->head_dim)};
    parallel_for(ceil_div(job.heads, job.heads_per_task), threads, rotate_task, &job);
}
