/* From Oniguruma's regular expressions, which tokenizer.json has, to PCRE2's. */
#ifndef AMPKIT_TRAIN_TOKENIZER_PATTERN_SYNTAX_H
#define AMPKIT_TRAIN_TOKENIZER_PATTERN_SYNTAX_H

#include "tokenizer/slice.h"

/* Writes a pattern that matches the same, with a callout wherever it can loop or backtrack.
 * AMP_ERR_UNSUPPORTED names syntax on which the two may differ. */
amp_status translate_pattern(slice source, buffer *out);

#endif
