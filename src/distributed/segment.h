/* Gradients and weights travel as if they lay end to end in one array, a bucket of it at a time.
 * The array itself never exists, since it would be a second copy of them all. */
#ifndef AMPKIT_DISTRIBUTED_SEGMENT_H
#define AMPKIT_DISTRIBUTED_SEGMENT_H

#include "tensor/tensor.h"

/* Positions in the array, in elements. */
typedef struct span {
    int64_t start, end;
} span;

/* A vector that stands for a part of the array: a parameter's, or a bucket. */
typedef struct segment {
    amp_tensor *values; /* NULL for none */
    int64_t start;
} segment;

bool segment_overlaps(segment self, span range);

/* These touch only what lies within `range`, and nothing while an error sticks. */
void segment_copy(segment to, segment from, span range);
void segment_clear(segment self, span range);

#endif
