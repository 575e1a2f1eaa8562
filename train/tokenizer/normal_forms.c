#include "tokenizer/normal_forms.h"

#include "tokenizer/unicode.h"

#include <utf8proc.h>

enum {
    MAX_DECOMPOSITION = 18, /* of U+FDFA */
    FIRST_MARK = 0x300,     /* nothing below it combines with what precedes it */
    HANGUL_NO_FINAL = 0x11A7
};

typedef struct character {
    int32_t code, combining_class;
    span origin;
} character;

/* Decomposed characters that what follows may still change. */
typedef struct segment {
    character *items;
    int64_t count, capacity;
} segment;

static amp_status decompose(segment *self, int32_t code, span origin, int32_t form)
{
    int32_t parts[MAX_DECOMPOSITION] = {code};
    bool stays = is_too_new_to_normalize(code);
    utf8proc_option_t options = UTF8PROC_DECOMPOSE | (form & FORM_COMPATIBLE ? UTF8PROC_COMPAT : 0);
    int64_t count =
        stays ? 1 : utf8proc_decompose_char(code, parts, MAX_DECOMPOSITION, options, NULL);
    TRY(RESERVE(self->items, self->capacity, self->count + MAX_DECOMPOSITION));
    for (int64_t i = 0; i < min_int(count, MAX_DECOMPOSITION); i++)
        self->items[self->count++] = (character){
            parts[i], stays ? 0 : utf8proc_get_property(parts[i])->combining_class, origin};
    return AMP_OK;
}

/* A stable counting sort by class. Origins stay in place, and so in order. */
static amp_status sort_marks(character *marks, int64_t count)
{
    character *unsorted = copy_bytes(marks, (size_t)count * sizeof *marks);
    if (!unsorted)
        return AMP_ERR_MEMORY;
    int64_t starts[257] = {0};
    for (int64_t i = 0; i < count; i++)
        starts[unsorted[i].combining_class + 1]++;
    for (int i = 1; i < COUNT_OF(starts); i++)
        starts[i] += starts[i - 1];
    for (int64_t i = 0; i < count; i++) {
        character *place = &marks[starts[unsorted[i].combining_class]++];
        place->code = unsorted[i].code;
        place->combining_class = unsorted[i].combining_class;
    }
    free(unsorted);
    return AMP_OK;
}

static amp_status order_marks(segment *self)
{
    character *items = self->items;
    for (int64_t start = 0, end = 0; start < self->count; start = end + 1) {
        bool sorted = true;
        for (end = start; end < self->count && items[end].combining_class; end++)
            sorted &= end == start || items[end - 1].combining_class <= items[end].combining_class;
        if (!sorted)
            TRY(sort_marks(items + start, end - start));
    }
    return AMP_OK;
}

static bool combine(character *starter, const character *next)
{
    /* Some versions of utf8proc swallow U+11A7 after a syllable. */
    if (next->code < FIRST_MARK || next->code == HANGUL_NO_FINAL)
        return false;
    int32_t pair[] = {starter->code, next->code};
    if (utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE) != 1 ||
        is_too_new_to_normalize(pair[0]))
        return false;
    starter->code = pair[0];
    starter->origin.end = next->origin.end;
    return true;
}

static void compose(segment *self)
{
    character *items = self->items;
    int64_t kept = 0, starter = -1;
    for (int64_t i = 0; i < self->count; i++) {
        bool reaches = starter >= 0 && (starter == kept - 1 ||
                                        items[kept - 1].combining_class < items[i].combining_class);
        if (reaches && combine(&items[starter], &items[i]))
            continue;
        if (items[i].combining_class == 0)
            starter = kept;
        items[kept++] = items[i];
    }
    self->count = kept;
}

static bool is_ascii_at(slice text, int64_t position)
{
    return position >= text.size || (uint8_t)text.bytes[position] < 0x80;
}

/* From `*position` up to the next ASCII character. */
static amp_status write_segment(segment *self, slice text, int64_t *position, int32_t form,
                                buffer *out)
{
    self->count = 0;
    do {
        int64_t start = *position;
        int32_t code = next_code(text, position);
        TRY(decompose(self, code, slice_origin(text, start, *position), form));
    } while (!is_ascii_at(text, *position));
    TRY(order_marks(self));
    if (form & FORM_COMPOSED)
        compose(self);
    for (int64_t i = 0; i < self->count; i++)
        TRY(buffer_insert_code(out, self->items[i].code, self->items[i].origin));
    return AMP_OK;
}

amp_status write_normal_form(slice text, int32_t form, buffer *out)
{
    segment scratch = {0};
    amp_status status = AMP_OK;
    for (int64_t position = 0; status == AMP_OK && position < text.size;) {
        /* ASCII is in every form already, unless a mark follows it. */
        int64_t start = position;
        while (position < text.size && is_ascii_at(text, position) &&
               is_ascii_at(text, position + 1))
            position++;
        status = position > start ? buffer_copy(out, slice_part(text, start, position))
                                  : write_segment(&scratch, text, &position, form, out);
    }
    free(scratch.items);
    return status;
}
