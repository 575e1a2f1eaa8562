/* The steps that rewrite text-> */
#include "tokenizer/normal_forms.h"
#include "tokenizer/steps.h"
#include "tokenizer/unicode.h"

static amp_status replace(const step *self, matcher *search, const slice *text, buffer *out)
{
    for (span match = NO_MATCH;;) {
        int64_t done = max_int(match.end, 0);
        TRY(pattern_find_next(&self->pattern, search, text, &match));
        if (match.start < 0)
            return buffer_copy(out, slice_part(*text, done, text->size));
        TRY(buffer_copy(out, slice_part(*text, done, match.start)));
        /* As in `tokenizers`, it comes from the match's end. PREPEND_AT_START_ONLY can tell. */
        int64_t end = max_int(match.end, 1);
        TRY(buffer_insert(out, self->text, slice_origin(*text, end - 1, end)));
    }
}

static amp_status prepend(const step *self, matcher *search, const slice *text, buffer *out)
{
    (void)search;
    span origin = slice_origin(*text, 0, 1);
    bool skips = (self->flags & PREPEND_IF_ABSENT && slice_starts_with(*text, self->text)) ||
                 (self->flags & PREPEND_AT_START_ONLY && origin.start > 0);
    if (!skips)
        TRY(buffer_insert(out, self->text, origin));
    return buffer_copy(out, *text);
}

static amp_status normal_form(const step *self, matcher *search, const slice *text, buffer *out)
{
    (void)search;
    return write_normal_form(*text, self->flags, out);
}

static amp_status lowercase(const step *self, matcher *search, const slice *text, buffer *out)
{
    enum { CAPITAL_I_WITH_DOT = 0x130, DOT_ABOVE = 0x307 };
    (void)self, (void)search;
    for (int64_t start = 0, end = 0; start < text->size; start = end) {
        int32_t code = next_code(*text, &end);
        span origin = slice_origin(*text, start, end);
        TRY(buffer_insert_code(out, lowercase_of(code), origin));
        if (code == CAPITAL_I_WITH_DOT)
            TRY(buffer_insert_code(out, DOT_ABOVE, origin));
    }
    return AMP_OK;
}

static amp_status strip(const step *self, matcher *search, const slice *text, buffer *out)
{
    (void)search;
    int64_t start = self->flags & STRIP_LEFT ? skip_spaces(*text, 0) : 0;
    int64_t end = self->flags & STRIP_RIGHT ? skip_spaces_backward(*text, text->size) : text->size;
    return buffer_copy(out, slice_part(*text, start, max_int(start, end)));
}

static amp_status byte_level(const step *self, matcher *search, const slice *text, buffer *out)
{
    (void)self, (void)search;
    TRY(buffer_reserve(out, 2 * text->size));
    int64_t size = out->size;
    for (int64_t i = 0; i < text->size; i++) {
        int32_t code = code_of_byte((uint8_t)text->bytes[i]);
        if (out->keeps_origins)
            out->origins[size] = out->origins[size + 1] = slice_origin(*text, i, i + 1);
        if (code >= 0x80)
            out->bytes[size++] = (char)(0xC0 | code >> 6);
        out->bytes[size++] = (char)(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
    }
    out->size = size;
    return AMP_OK;
}

const step_kind replace_step = {"replace", replace};
const step_kind prepend_step = {"prepend", prepend};
const step_kind normal_form_step = {"normal form", normal_form};
const step_kind lowercase_step = {"lowercase", lowercase};
const step_kind strip_step = {"strip", strip};
const step_kind byte_level_step = {"byte level", byte_level};
