#include "tokenizer/pattern.h"

#include "tokenizer/pattern_syntax.h"
#include "tokenizer/unicode.h"

#include <string.h>

enum { MAX_BACKTRACKING_KIB = 64 << 10, CALLOUT_WORK = 4 };

amp_status pattern_from_string(pattern *self, slice text)
{
    return text.size ? slice_copy(text, &self->source)
                     : FAIL(AMP_ERR_UNSUPPORTED, "an empty pattern is not supported");
}

static amp_status compile(pattern *self, slice translated)
{
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a pattern");
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    int error = 0;
    size_t offset = 0;
    self->regex = pcre2_compile((PCRE2_SPTR)translated.bytes, (size_t)translated.size,
                                PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &offset, context);
    pcre2_compile_context_free(context);
    if (!self->regex) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(error, message, sizeof message);
        return FAIL(AMP_ERR_FORMAT, "the pattern is not valid: %s", (const char *)message);
    }
    self->is_compiled = pcre2_jit_compile(self->regex, PCRE2_JIT_COMPLETE) == 0;
    return AMP_OK;
}

amp_status pattern_from_regex(pattern *self, slice source)
{
    TRY(pattern_from_string(self, source));
    buffer translated = {0};
    amp_status status = translate_pattern(source, &translated);
    if (status == AMP_OK)
        status = compile(self, buffer_slice(&translated));
    buffer_free(&translated);
    return status;
}

amp_status pattern_read(pattern *self, const json_t *json)
{
    const json_t *string = field(field(json, "pattern"), "String");
    const json_t *regex = field(field(json, "pattern"), "Regex");
    if (json_is_string(string))
        return pattern_from_string(self, string_slice(string));
    if (json_is_string(regex))
        return pattern_from_regex(self, string_slice(regex));
    return FAIL(AMP_ERR_FORMAT, "\"pattern\" must have a \"String\" or a \"Regex\"");
}

void pattern_free(pattern *self)
{
    slice_free(self->source);
    pcre2_code_free(self->regex);
}

static amp_status too_much_work(void)
{
    return FAIL(AMP_ERR_FORMAT, "the tokenizer's patterns need too many steps for this text");
}

amp_status matcher_spend(matcher *self, int64_t work)
{
    self->budget -= work;
    return self->budget >= 0 ? AMP_OK : too_much_work();
}

/* PCRE2's own limit starts anew at each position, and so allows quadratic time. This one counts
 * how far the search moves, in either direction, over the whole text. */
static int count_work(pcre2_callout_block *block, void *user_data)
{
    matcher *self = user_data;
    self->budget -=
        CALLOUT_WORK + llabs((int64_t)block->current_position - (int64_t)self->position);
    self->position = block->current_position;
    return self->budget >= 0 ? 0 : PCRE2_ERROR_CALLOUT;
}

static amp_status prepare(matcher *self)
{
    self->data = pcre2_match_data_create(1, NULL);
    self->context = pcre2_match_context_create(NULL);
    if (!self->data || !self->context)
        return FAIL(AMP_ERR_MEMORY, "out of memory for a search");
    pcre2_set_callout(self->context, count_work, self);
    pcre2_set_match_limit(self->context, UINT32_MAX);
    pcre2_set_heap_limit(self->context, MAX_BACKTRACKING_KIB);
    return AMP_OK;
}

void matcher_free(matcher *self)
{
    pcre2_match_data_free(self->data);
    pcre2_match_context_free(self->context);
}

/* The compiled code has a small stack, which a repeated group can fill. */
static int run_regex(const pattern *self, matcher *search, const slice *text, size_t from)
{
    PCRE2_SPTR bytes = (PCRE2_SPTR)text->bytes;
    size_t size = (size_t)text->size;
    search->position = from;
    int result = self->is_compiled ? pcre2_jit_match(self->regex, bytes, size, from, 0,
                                                     search->data, search->context)
                                   : PCRE2_ERROR_JIT_STACKLIMIT;
    return result != PCRE2_ERROR_JIT_STACKLIMIT
               ? result
               : pcre2_match(self->regex, bytes, size, from, PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK,
                             search->data, search->context);
}

static amp_status find_regex(const pattern *self, matcher *search, const slice *text, int64_t from,
                             span *match)
{
    if (!search->data)
        TRY(prepare(search));
    int result = run_regex(self, search, text, (size_t)from);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return too_much_work();
    const size_t *found = pcre2_get_ovector_pointer(search->data);
    *match = result < 0 ? NO_MATCH : (span){(int64_t)found[0], (int64_t)found[1]};
    return AMP_OK;
}

amp_status pattern_find_next(const pattern *self, matcher *search, const slice *text, span *match)
{
    int64_t last_end = match->end, from = max_int(last_end, 0);
    *match = NO_MATCH;
    if (from == text->size)
        return AMP_OK;
    if (!self->regex) {
        const char *found = memmem(text->bytes + from, (size_t)(text->size - from),
                                   self->source.bytes, (size_t)self->source.size);
        if (found)
            *match = (span){found - text->bytes, found - text->bytes + self->source.size};
        return AMP_OK;
    }
    TRY(find_regex(self, search, text, from, match));
    if (match->end != from || last_end < 0)
        return AMP_OK;
    next_code(*text, &from); /* an empty match does not count right after another match */
    return find_regex(self, search, text, from, match);
}
