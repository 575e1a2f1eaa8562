/* Texts and their ids, looked up either way. */
#ifndef AMPKIT_TRAIN_TOKENIZER_VOCABULARY_H
#define AMPKIT_TRAIN_TOKENIZER_VOCABULARY_H

#include "tokenizer/slice.h"

typedef struct vocabulary_entry {
    uint32_t start, size; /* in `texts` */
    int32_t id;
} vocabulary_entry;

typedef struct vocabulary {
    buffer texts;
    vocabulary_entry *entries;
    int32_t count;
    int32_t *slots; /* a hash table of entries, by their index plus 1 */
    uint64_t mask, seed;
    int32_t *by_id;                /* likewise */
    int64_t id_count, id_capacity; /* the largest id, plus 1 */
    int64_t longest;
} vocabulary;

/* With room for `count` texts, and no more. It must be freed even after an error. */
amp_status vocabulary_init(vocabulary *self, int64_t count);
void vocabulary_free(vocabulary *self);

/* Adds a text that it lacks, as the last entry. An id that it has now stands for this text. */
amp_status vocabulary_add(vocabulary *self, slice text, int32_t id);

/* An entry's index, or -1. */
int32_t vocabulary_index(const vocabulary *self, slice text);
int32_t vocabulary_index_of_id(const vocabulary *self, int64_t id);

/* The text's id, or -1. */
int32_t vocabulary_id(const vocabulary *self, slice text);

slice vocabulary_text(const vocabulary *self, int32_t index);

/* Of the texts and their ids, in whatever order they were added. */
uint64_t vocabulary_hash(const vocabulary *self);

#endif
