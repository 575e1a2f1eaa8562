#ifndef AMPKIT_TENSOR_GENERATOR_H
#define AMPKIT_TENSOR_GENERATOR_H

#include "tensor/tensor.h"

#include <ampkit/random.h>

/* A range of a generator's stream. Each position yields four words. */
typedef struct random_range {
    uint64_t seed, position;
} random_range;

/* Reserves enough positions for `words` words. */
random_range generator_take(amp_generator *generator, int64_t words);

/* The generator for dropout masks. For the default generator it is a proxy, which advances that one
 * and gives each rank other numbers. So ranks still share one seed, and one saved state. */
amp_generator *generator_for_masks(amp_generator *generator);
void generator_set_rank(int32_t rank);

/* Fills contiguous float32 `draws` with uniform or standard normal numbers. Needs an open scope. */
amp_status generator_fill(amp_tensor *draws, random_range rng_range, bool normal);

/* What one thread took from any generator. Replaying it leaves the generators alone, so other
 * threads may draw from them meanwhile. */
typedef struct draw_log {
    random_range *stretches;
    int64_t count, capacity;
    bool incomplete; /* memory ran out */
} draw_log;

typedef struct draw_tap {
    draw_log *log;
    bool replays;
    int64_t next;
    struct draw_tap *outer;
} draw_tap;

/* In between, this thread's draws are added to `log`, or come from it. Taps nest. */
void generator_tap(draw_tap *tap, draw_log *log, bool replays);
void generator_untap(const draw_tap *tap);

#endif
