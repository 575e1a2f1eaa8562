/* Layers that run in order, with or without activation checkpoints. */
#ifndef AMPKIT_CLI_SEQUENCE_H
#define AMPKIT_CLI_SEQUENCE_H

#include <ampkit/ampkit.h>

/* For `length` layers, which sequence_append() must add. With a `segment` above 0, only the input
 * of each run of that many is kept for backward, which computes the rest again. */
amp_module *sequence_new(int64_t length, int64_t segment);

/* The layer's position is its name, so checkpoints do not change the parameters' names. */
void sequence_append(amp_module *sequence, int64_t position, amp_module *layer);

#endif
