/* Not vectorised, so that every instruction set draws the same numbers. */
#include "base/integer.h"
#include "base/parallel.h"
#include "cpu/memory.h"
#include "cpu/primitives.h"
#include "formats/philox.h"

#include <math.h>

static void box_muller(float *pair)
{
    float radius = sqrtf(-2 * logf(1 - pair[0]));
    float angle = 2 * (float)M_PI * pair[1];
    pair[0] = radius * cosf(angle);
    pair[1] = radius * sinf(angle);
}

static void fill_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const amp_random_launch *launch = context;
    float *dst = (float *)cpu_address(launch->dst);
    int64_t end = min_int(launch->count, (task + 1) * TASK_ELEMENTS);
    for (int64_t i = task * TASK_ELEMENTS; i < end; i += 4) {
        philox_words words = philox(launch->seed, launch->position + (uint64_t)i / 4);
        float values[4];
        for (int j = 0; j < 4; j++)
            values[j] = (float)(words.word[j] >> 8) * 0x1p-24F;
        if (launch->normal) {
            box_muller(values);
            box_muller(values + 2);
        }
        for (int64_t j = 0; j < 4 && i + j < end; j++)
            dst[i + j] = values[j];
    }
}

amp_status cpu_random(amp_backend_device device, const amp_random_launch *launch)
{
    (void)device;
    parallel_for(ceil_div(launch->count, TASK_ELEMENTS), amp_get_num_threads(), fill_task,
                 (void *)launch);
    return AMP_OK;
}
