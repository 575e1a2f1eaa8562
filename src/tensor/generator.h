#ifndef AMPKIT_TENSOR_GENERATOR_H
#define AMPKIT_TENSOR_GENERATOR_H

#include <ampkit/random.h>

/* A stretch of a generator's stream. Each position yields four words. */
typedef struct random_stretch {
    uint64_t seed, position;
} random_stretch;

/* Reserves enough positions for `words` words. */
random_stretch generator_take(amp_generator *generator, int64_t words);

#endif
