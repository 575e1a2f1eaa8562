/* Where a long text can be cut into pieces whose ids add up to those of the whole.
 *
 * A tokenizer may treat the start of a text apart, so each piece begins a little before its cut,
 * and the ids of that overlap are dropped. */
#ifndef AMPKIT_TRAIN_DATA_TEXT_CUTS_H
#define AMPKIT_TRAIN_DATA_TEXT_CUTS_H

#include "base/support.h"

#include <ampkit/tokenizer.h>

typedef struct text_cut {
    int64_t at; /* 0 if none was found */
    int64_t overlap_start, overlap_ids;
} text_cut;

/* Looks for a cut near the end of `text`, and after `from`. More text may follow. */
amp_status find_cut(const amp_tokenizer *tokenizer, const char *text, int64_t from, int64_t size,
                    text_cut *cut);

/* A new reference to the encoding of a text, without the special tokens that go round one. */
amp_list *encode_bare(const amp_tokenizer *tokenizer, const char *text, int64_t size);

#endif
