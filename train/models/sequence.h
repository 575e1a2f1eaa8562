/* Layers that run in order, with or without activation checkpointing. They need an open scope. */
#ifndef AMPKIT_TRAIN_MODELS_SEQUENCE_H
#define AMPKIT_TRAIN_MODELS_SEQUENCE_H

#include "models/layers.h"

/* For `length` layers, which are checkpointed `segment` at a time if the builder asks for that. */
amp_module *sequence_new(const builder *b, int64_t length, int64_t segment);

amp_status sequence_append(amp_module *sequence, int64_t position, amp_module *layer);

typedef amp_module *block_maker(const void *config, builder *b, int64_t index);

/* A transformer's blocks, which all get the same extras and are checkpointed one by one. */
amp_module *blocks_new(builder *b, int64_t count, block_maker *make, const void *config);

#endif
