/* Rotary position embeddings, as transformers configures them. */
#ifndef AMPKIT_TRAIN_MODELS_ROPE_H
#define AMPKIT_TRAIN_MODELS_ROPE_H

#include "models/fields.h"
#include "models/layers.h"

enum { MAX_HEAD_DIM = 2048 };

typedef struct rope_table {
    int64_t head_dim;
    float frequencies[MAX_HEAD_DIM]; /* radians a position; the second half repeats the first */
} rope_table;

/* From a config's "rope_theta" and "rope_scaling", or its "rope_parameters". */
amp_status rope_read(rope_table *rope, const json_t *config, int64_t head_dim,
                     int64_t max_positions);

/* Appends "cos" and "sin", float32 [rows, 1, length, head_dim], for positions [rows, length]. */
amp_status rope_add_extras(const rope_table *rope, amp_tensor *positions, amp_list *extras);

/* Rotates x [rows, heads, length, head_dim] by those. */
amp_tensor *rope_apply(amp_tensor *x, const amp_list *extras);

#endif
