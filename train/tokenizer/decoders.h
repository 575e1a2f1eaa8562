/* The "decoder" of tokenizer.json, as stages that text flows through a token at a time. */
#ifndef AMPKIT_TRAIN_TOKENIZER_DECODERS_H
#define AMPKIT_TRAIN_TOKENIZER_DECODERS_H

#include "base/text.h"
#include "tokenizer/fields.h"

enum { MAX_STAGES = 16 };

typedef struct decoder_stage {
    const struct stage_kind *kind;
    slice from, to;      /* what it replaces or strips, and with what */
    int64_t left, right; /* how many it strips */
    bool is_fused;       /* an earlier stage has made all tokens one, which comes in parts */
} decoder_stage;

typedef struct stage_list {
    decoder_stage items[MAX_STAGES];
    int32_t count;
    bool is_fused;
    int64_t growth; /* the most bytes that the replacements so far make of one */
} stage_list;

/* Fills in a zeroed list, which must be freed even after an error. */
amp_status read_decoder(stage_list *list, const json_t *root);
void stages_free(stage_list *list);

/* One stage at work on one text. */
typedef struct stage_state {
    const decoder_stage *stage;
    struct decoding *whole;
    buffer held; /* what later tokens may still change */
    buffer scratch;
    int64_t seen; /* tokens, or what it has stripped */
} stage_state;

/* It must not move while it is in use. */
typedef struct decoding {
    stage_state states[MAX_STAGES];
    int32_t count;
    amp_text *out; /* borrowed; the caller sets it before each call */
} decoding;

void decoding_init(decoding *self, const stage_list *list);
void decoding_free(decoding *self);

/* Append to `out` what a token completes; and what is left, after which it is as new. */
amp_status decoding_push(decoding *self, slice token);
amp_status decoding_finish(decoding *self);

#endif
