/* Every instruction set draws the same numbers: Philox is exact, and the rest is not vectorised. */
#include "cpu/kernels/kernels.h"
#include "cpu/simd/attention_ops.h"

#include <math.h>

enum { WORDS = 4, BATCH = WORDS * VF_LANES };

static void box_muller(float *pair)
{
    float radius = sqrtf(-2 * logf(1 - pair[0]));
    float angle = 2 * (float)M_PI * pair[1];
    pair[0] = radius * cosf(angle);
    pair[1] = radius * sinf(angle);
}

/* The uniform numbers of VF_LANES positions, in the stream's order. */
static inline void draw_batch(float *values, uint64_t seed, uint64_t position)
{
    vf draws[WORDS];
    float words[WORDS][VF_LANES];
    vf_philox(draws, seed, position, 1);
    for (int j = 0; j < WORDS; j++)
        vf_store(words[j], vf_mul(draws[j], vf_splat(0x1p-24F)));
    for (int i = 0; i < VF_LANES; i++)
        for (int j = 0; j < WORDS; j++)
            values[i * WORDS + j] = words[j][i];
}

static void fill_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const amp_random_launch launch = *(const amp_random_launch *)context;
    float *dst = (float *)cpu_address(launch.dst);
    int64_t end = min_int(launch.count, (task + 1) * TASK_ELEMENTS);
    for (int64_t i = task * TASK_ELEMENTS; i < end; i += BATCH) {
        int64_t count = min_int(end - i, BATCH);
        float last[BATCH];
        float *values = count == BATCH ? dst + i : last;
        draw_batch(values, launch.seed, launch.position + (uint64_t)i / WORDS);
        for (int64_t j = 0; launch.normal && j < count; j += 2)
            box_muller(values + j);
        if (count < BATCH)
            memcpy(dst + i, last, (size_t)count * sizeof *last);
    }
}

amp_status cpu_random(amp_backend_device device, const amp_random_launch *launch)
{
    (void)device;
    parallel_for(ceil_div(launch->count, TASK_ELEMENTS), amp_get_num_threads(), fill_task,
                 (void *)launch);
    return AMP_OK;
}
