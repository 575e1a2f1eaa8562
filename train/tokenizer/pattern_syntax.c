#include "tokenizer/pattern_syntax.h"

#include "tokenizer/unicode.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 4096, MAX_REPEAT = 100 };

/* PCRE2's own \s has U+180E too. */
#define SPACES                                                                                     \
    "\\t-\\r "                                                                                     \
    "\\x{85}\\x{A0}\\x{1680}\\x{2000}-\\x{200A}\\x{2028}\\x{2029}\\x{202F}\\x{205F}\\x{3000}"
#define CALLOUT "(?C)"

typedef struct translator {
    const char *next; /* ends with a NUL */
    buffer *out;
    bool in_class;
    int depth;
    int caseless_depth; /* of the outermost open (?i: group, or 0 */
} translator;

static amp_status put(translator *self, const char *text)
{
    return buffer_copy(self->out, slice_of(text, (int64_t)strlen(text)));
}

static amp_status pass(translator *self, int64_t size)
{
    self->next += size;
    return buffer_copy(self->out, slice_of(self->next - size, size));
}

static bool is_next(const translator *self, const char *text)
{
    return strncmp(self->next, text, strlen(text)) == 0;
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static amp_status refuse(const translator *self)
{
    int size = (int)valid_utf8_size(slice_of(self->next, (int64_t)strnlen(self->next, 12)));
    return FAIL(AMP_ERR_UNSUPPORTED, "the pattern's syntax at '%.*s' is not supported", size,
                self->next);
}

/* A general category as members of a class. */
static amp_status put_category(translator *self, const char *name)
{
    char text[32];
    snprintf(text, sizeof text, "\\p{%.2s}", name);
    TRY(put(self, text));
    for (int32_t i = 0; i < recent_character_count; i++) {
        const code_range *range = &recent_characters[i];
        if (strncmp(range->category, name, strlen(name)) != 0)
            continue;
        snprintf(text, sizeof text, "\\x{%X}-\\x{%X}", (unsigned)range->first,
                 (unsigned)range->last);
        TRY(put(self, text));
    }
    return AMP_OK;
}

/* An escape of `size` bytes for a category, or with NULL for white space. Its capital negates. */
static amp_status translate_set(translator *self, const char *category, int size)
{
    bool negated = is_one_of(self->next[1], "SDP");
    if (self->in_class && (negated || (self->next[size] == '-' && self->next[size + 1] != ']')))
        return refuse(self);
    self->next += size;
    if (!self->in_class)
        TRY(put(self, negated ? "[^" : "["));
    TRY(category ? put_category(self, category) : put(self, SPACES));
    return self->in_class ? AMP_OK : put(self, "]");
}

static amp_status translate_property(translator *self)
{
    char name[3] = "";
    int size = 0;
    sscanf(self->next + 2, "{%2[A-Za-z]}%n", name, &size);
    /* C and Cn hold the unassigned characters, which differ by version. */
    bool is_category =
        is_one_of(name[0], "LMNPSZ") || strcmp(name, "Cc") == 0 || strcmp(name, "Cf") == 0;
    return size && is_category && !isupper((uint8_t)name[1]) ? translate_set(self, name, size + 2)
                                                             : refuse(self);
}

/* \x{H...}, \uHHHH, or \xHH for ASCII. */
static amp_status translate_code(translator *self)
{
    const char *digits = self->next + 2 + is_next(self, "\\x{");
    int count = (int)strspn(digits, "0123456789abcdefABCDEF");
    if (is_next(self, "\\x{") && count > 0 && digits[count] == '}')
        return pass(self, count + 4);
    int wanted = self->next[1] == 'u' ? 4 : 2;
    if (is_next(self, "\\x{") || count < wanted || (wanted == 2 && digits[0] > '7'))
        return refuse(self);
    self->next = digits;
    TRY(put(self, "\\x{"));
    TRY(pass(self, wanted));
    return put(self, "}");
}

static amp_status translate_escape(translator *self)
{
    char letter = self->next[1];
    if (is_one_of(letter, "rntf !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~") ||
        (!self->in_class && is_one_of(letter, "Az")))
        return pass(self, 2);
    if (self->caseless_depth)
        return refuse(self);
    if (is_one_of(letter, "sSdD"))
        return translate_set(self, is_one_of(letter, "dD") ? "Nd" : NULL, 2);
    if (is_one_of(letter, "pP"))
        return translate_property(self);
    return is_one_of(letter, "xu") ? translate_code(self) : refuse(self);
}

/* Ignoring case, Oniguruma also matches "ss" to a sharp s, and other pairs to ligatures. */
static amp_status translate_literal(translator *self)
{
    static const char *const ligatures[] = {"ss", "st", "ff", "fi", "fl"};
    bool differs = (uint8_t)*self->next >= 0x80;
    for (int i = 0; i < COUNT_OF(ligatures) && !self->in_class; i++)
        differs |= strncasecmp(self->next, ligatures[i], 2) == 0;
    return self->caseless_depth && differs ? refuse(self) : pass(self, 1);
}

static amp_status translate_class(translator *self)
{
    if (is_next(self, "[]") || is_next(self, "[^]") ||
        (self->caseless_depth && is_next(self, "[^")))
        return refuse(self);
    self->in_class = true;
    TRY(pass(self, 1));
    while (*self->next && *self->next != ']') {
        if (is_next(self, "[") || is_next(self, "&&"))
            return refuse(self);
        TRY(*self->next == '\\' ? translate_escape(self) : translate_literal(self));
    }
    self->in_class = false;
    return *self->next ? pass(self, 1) : FAIL(AMP_ERR_FORMAT, "the pattern lacks a ]");
}

static amp_status open_group(translator *self)
{
    static const char *const openings[] = {"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
    self->depth++;
    if (is_next(self, "(?i:") && !self->caseless_depth)
        self->caseless_depth = self->depth;
    for (int i = 0; i < COUNT_OF(openings); i++)
        if (is_next(self, openings[i]))
            return pass(self, (int64_t)strlen(openings[i]));
    return is_one_of(self->next[1], "?*") ? refuse(self) : pass(self, 1);
}

static amp_status close_group(translator *self)
{
    if (self->depth-- == self->caseless_depth)
        self->caseless_depth = 0;
    TRY(put(self, CALLOUT));
    return pass(self, 1);
}

/* `size` bytes, and after them any one of `modifiers`. */
static amp_status translate_quantifier(translator *self, int64_t size, const char *modifiers)
{
    size += is_one_of(self->next[size], modifiers);
    if (is_one_of(self->next[size], "*+?{"))
        return refuse(self);
    TRY(pass(self, size));
    return put(self, CALLOUT);
}

/* In Oniguruma a + after braces repeats them, and so does a ? after {n}. A failure before the
 * least count reaches no callout, so that count must be small. */
static amp_status translate_braces(translator *self)
{
    int64_t digits = (int64_t)strspn(self->next + 1, "0123456789"), size = 1 + digits;
    bool has_comma = self->next[size] == ',';
    if (has_comma)
        size += 1 + (int64_t)strspn(self->next + size + 1, "0123456789");
    if (digits == 0 || self->next[size] != '}' || strtol(self->next + 1, NULL, 10) > MAX_REPEAT)
        return refuse(self);
    return translate_quantifier(self, size + 1, has_comma ? "?" : "");
}

static amp_status translate_item(translator *self)
{
    switch (*self->next) {
    case '\\': return translate_escape(self);
    case '[': return translate_class(self);
    case '(': return open_group(self);
    case ')': return close_group(self);
    case '{': return translate_braces(self);
    case '*':
    case '+':
    case '?': return translate_quantifier(self, 1, "?+");
    default: return translate_literal(self);
    }
}

amp_status translate_pattern(slice source, buffer *out)
{
    if (source.size > MAX_SOURCE_BYTES || (int64_t)strlen(source.bytes) != source.size)
        return FAIL(AMP_ERR_UNSUPPORTED, "a pattern must have at most %d bytes, and no NUL",
                    MAX_SOURCE_BYTES);
    translator self = {.next = source.bytes, .out = out};
    while (*self.next)
        TRY(translate_item(&self));
    return AMP_OK;
}
