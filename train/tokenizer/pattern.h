/* Searching for a string or a regular expression, in bounded time. */
#ifndef AMPKIT_TRAIN_TOKENIZER_PATTERN_H
#define AMPKIT_TRAIN_TOKENIZER_PATTERN_H

#include "tokenizer/fields.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct pattern {
    slice source;
    pcre2_code *regex; /* NULL for a plain string */
    bool is_compiled;  /* to machine code; or else PCRE2 interprets it */
} pattern;

/* Each fills in a zeroed pattern, which must be freed even after an error. A regular expression is
 * in Oniguruma's syntax, and has a NUL after it. */
amp_status pattern_from_string(pattern *self, slice text);
amp_status pattern_from_regex(pattern *self, slice source);

/* From the "pattern" of a Split or a Replace. */
amp_status pattern_read(pattern *self, const json_t *json);

void pattern_free(pattern *self);

/* What the searches in one text share. Zeros and a budget make a new one. */
typedef struct matcher {
    int64_t budget; /* of bytes passed over and of backtracking steps */
    size_t position;
    pcre2_match_data *data;
    pcre2_match_context *context;
} matcher;

/* AMP_ERR_FORMAT once the budget is spent. */
amp_status matcher_spend(matcher *self, int64_t work);

void matcher_free(matcher *self);

#define NO_MATCH ((span){-1, -1})

/* Moves `match`, which starts as NO_MATCH, to the next one; after the last, to NO_MATCH. */
amp_status pattern_find_next(const pattern *self, matcher *search, const slice *text, span *match);

#endif
