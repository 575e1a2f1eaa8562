/* NFC, NFD, NFKC and NFKD. utf8proc's own keep no origins, and sort marks in quadratic time. */
#ifndef AMPKIT_TRAIN_TOKENIZER_NORMAL_FORMS_H
#define AMPKIT_TRAIN_TOKENIZER_NORMAL_FORMS_H

#include "tokenizer/slice.h"

enum { FORM_COMPOSED = 1, FORM_COMPATIBLE = 2 };

amp_status write_normal_form(slice text, int32_t form, buffer *out);

#endif
