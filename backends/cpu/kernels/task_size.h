/* For kernels whose results do not depend on how their elements are cut into tasks. */
#ifndef AMPKIT_CPU_KERNELS_TASK_SIZE_H
#define AMPKIT_CPU_KERNELS_TASK_SIZE_H

#include "cpu/primitives.h"

/* TASK_ELEMENTS, or fewer where that would leave the threads without a few tasks each: a layer's
 * activations make only about ten of that size. What fits one such task stays on one thread. */
static inline int64_t task_elements(int64_t count, int32_t threads)
{
    enum { TASKS_PER_THREAD = 4, UNIT = TASK_ELEMENTS / 8 };
    if (count <= TASK_ELEMENTS || threads == 1)
        return TASK_ELEMENTS;
    int64_t share = ceil_div(count, (int64_t)TASKS_PER_THREAD * threads);
    return min_int(TASK_ELEMENTS, round_up(share, UNIT));
}

#endif
