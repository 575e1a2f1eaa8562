/* Normalizers and pre-tokenizers. Each is read as a few steps, which rewrite text or split it. */
#ifndef AMPKIT_TRAIN_TOKENIZER_STEPS_H
#define AMPKIT_TRAIN_TOKENIZER_STEPS_H

#include "tokenizer/pattern.h"

enum { MAX_STEPS = 24 };

typedef struct step step;

typedef struct step_kind {
    const char *name;
    /* Appends to `out` what becomes of `text`, which is not empty. NULL for a split. */
    amp_status (*rewrite)(const step *self, matcher *search, const slice *text, buffer *out);
} step_kind;

struct step {
    const step_kind *kind;
    int32_t flags;
    pattern pattern;
    slice text;
};

/* The kinds, with their flags. */
extern const step_kind replace_step;     /* puts `text` in place of `pattern` */
extern const step_kind prepend_step;     /* puts `text` in front */
extern const step_kind normal_form_step; /* the flags are those of normal_forms.h */
extern const step_kind lowercase_step;
extern const step_kind strip_step;
extern const step_kind byte_level_step; /* writes each byte as a character */
extern const step_kind split_step;      /* at `pattern` */

enum { PREPEND_IF_ABSENT = 1, PREPEND_AT_START_ONLY = 2 };
enum { STRIP_LEFT = 1, STRIP_RIGHT = 2 };

/* A split sees matches and the gaps between them. These say which neighbours make one piece. */
enum {
    JOIN_GAP_GAP = 1,
    JOIN_GAP_MATCH = 2,
    JOIN_MATCH_GAP = 4,
    JOIN_MATCH_MATCH = 8,
    SPLIT_DROPS_MATCHES = 16,
    SPLIT_INVERTED = 32 /* matches and gaps change roles */
};

typedef struct step_list {
    step items[MAX_STEPS];
    int32_t count;
} step_list;

/* Each adds one step, and copies what it is given. */
amp_status add_step(step_list *list, const step_kind *kind, int32_t flags);
amp_status add_prepend(step_list *list, slice text, int32_t flags);
amp_status add_replace(step_list *list, slice text);
amp_status add_regex_split(step_list *list, const char *regex, int32_t flags);

/* The pattern of the step that was added last, for the caller to fill in. */
static inline pattern *last_pattern(step_list *list)
{
    return &list->items[list->count - 1].pattern;
}

/* From the root of tokenizer.json. */
amp_status read_normalizer(step_list *list, const json_t *root);
amp_status read_pre_tokenizer(step_list *list, const json_t *root);

/* The flags with which a Metaspace, as a pre-tokenizer or a decoder, prepends; 0 if it does not. */
amp_status read_prepend_scheme(const json_t *json, int32_t *flags);

uint64_t steps_hash(const step_list *list, uint64_t hash);
void steps_free(step_list *list);

/* Slices go by address on the way of each word, where copying them took a third of the time. */
typedef amp_status (*piece_visitor)(void *context, const slice *piece);

/* What running a list on one input needs: a buffer for each step. */
typedef struct step_runner {
    const step_list *list;
    piece_visitor visit;
    void *context;
    matcher search;
    buffer buffers[MAX_STEPS];
} step_runner;

/* Time and memory are limited in proportion to `input_size`. */
void runner_init(step_runner *self, const step_list *list, int64_t input_size, bool keeps_origins);
void runner_free(step_runner *self);

/* Gives `visit` each piece that the steps make of `text`, but no empty one. */
amp_status run_steps(step_runner *self, const slice *text, piece_visitor visit, void *context);

#endif
