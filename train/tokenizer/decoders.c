#include "tokenizer/decoders.h"

#include "tokenizer/steps.h"
#include "tokenizer/unicode.h"

#include <ctype.h>
#include <string.h>

enum { MAX_GROWTH = 64, MAX_STRIPPED = 256 };

#define REPLACEMENT_CHARACTER LITERAL("\xEF\xBF\xBD")

/* What a stage passes on is always valid UTF-8. */
typedef struct stage_kind {
    amp_status (*push)(stage_state *self, slice token);
    amp_status (*finish)(stage_state *self); /* NULL if nothing held is to be passed on */
} stage_kind;

static amp_status push_to(decoding *self, int64_t index, slice token)
{
    if (index == self->count)
        return text_append(self->out, token.bytes, token.size);
    self->states[index].scratch.size = 0;
    return self->states[index].stage->kind->push(&self->states[index], token);
}

static amp_status pass_on(stage_state *self, slice token)
{
    return push_to(self->whole, self - self->whole->states + 1, token);
}

/* ---- ByteLevel ---- */

/* How many bytes at the start of invalid or unfinished UTF-8 could begin a character; at least 1.
 */
static int64_t broken_size(slice text)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    if (text.size < 2 || bytes[0] < 0xE0 || bytes[0] > 0xF4)
        return 1;
    /* The second byte decides whether any continuation is valid. */
    char whole[] = {text.bytes[0], text.bytes[1], '\x80', '\x80'};
    if (valid_utf8_size(slice_of(whole, 4)) == 0)
        return 1;
    return bytes[0] >= 0xF0 && text.size > 2 && is_continuation(text.bytes[2]) ? 3 : 2;
}

/* Passes on what is held, with U+FFFD for each broken character, but for one that may go on. */
static amp_status pass_on_lossily(stage_state *self, bool is_last)
{
    slice rest = buffer_slice(&self->held);
    while (rest.size > 0) {
        int64_t size = valid_utf8_size(rest);
        if (size > 0) {
            TRY(pass_on(self, slice_part(rest, 0, size)));
        } else {
            size = broken_size(rest);
            if (size == rest.size && !is_last)
                break;
            TRY(pass_on(self, REPLACEMENT_CHARACTER));
        }
        rest = slice_part(rest, size, rest.size);
    }
    if (rest.size > 0)
        memmove(self->held.bytes, rest.bytes, (size_t)rest.size);
    self->held.size = rest.size;
    return AMP_OK;
}

static amp_status byte_level_push(stage_state *self, slice token)
{
    buffer *held = &self->held;
    TRY(buffer_reserve(held, token.size));
    int64_t size = held->size;
    int32_t byte = 0;
    for (int64_t position = 0; position < token.size && byte >= 0;) {
        byte = byte_of_code(next_code(token, &position));
        held->bytes[size++] = (char)byte;
    }
    if (byte >= 0)
        held->size = size;
    else /* an added token may be plain text */
        TRY(buffer_copy(held, token));
    return pass_on_lossily(self, false);
}

static amp_status byte_level_finish(stage_state *self)
{
    return pass_on_lossily(self, true);
}

/* ---- ByteFallback. One bad byte spoils its whole run, so a run is held until it ends. ---- */

static amp_status byte_fallback_finish(stage_state *self)
{
    slice run = buffer_slice(&self->held);
    self->held.size = 0;
    if (run.size > 0 && valid_utf8_size(run) == run.size)
        return pass_on(self, run);
    for (int64_t i = 0; i < run.size; i++)
        TRY(pass_on(self, REPLACEMENT_CHARACTER));
    return AMP_OK;
}

static amp_status byte_fallback_push(stage_state *self, slice token)
{
    const char *text = token.bytes;
    if (token.size == 6 && slice_starts_with(token, LITERAL("<0x")) && isxdigit((uint8_t)text[3]) &&
        isxdigit((uint8_t)text[4]) && text[5] == '>') {
        char byte = (char)strtol(text + 3, NULL, 16);
        return buffer_copy(&self->held, slice_of(&byte, 1));
    }
    TRY(byte_fallback_finish(self));
    return pass_on(self, token);
}

/* ---- The others ---- */

static amp_status pass_on_replaced(stage_state *self, slice token, slice to)
{
    slice from = self->stage->from;
    for (;;) {
        const char *found = memmem(token.bytes, (size_t)token.size, from.bytes, (size_t)from.size);
        int64_t before = found ? found - token.bytes : token.size;
        TRY(buffer_copy(&self->scratch, slice_part(token, 0, before)));
        if (!found)
            return pass_on(self, buffer_slice(&self->scratch));
        TRY(buffer_copy(&self->scratch, to));
        token = slice_part(token, before + from.size, token.size);
    }
}

static amp_status replace_push(stage_state *self, slice token)
{
    return pass_on_replaced(self, token, self->stage->to);
}

/* As in `tokenizers`, the first token loses all of its spaces. */
static amp_status metaspace_push(stage_state *self, slice token)
{
    bool is_first = self->seen++ == 0 || self->stage->is_fused;
    return pass_on_replaced(self, token, is_first ? LITERAL("") : self->stage->to);
}

static amp_status strip_push(stage_state *self, slice token)
{
    const decoder_stage *stage = self->stage;
    slice mark = stage->from;
    if (!stage->is_fused)
        self->seen = self->held.size = 0;
    for (; self->seen < stage->left && slice_starts_with(token, mark); self->seen++)
        token = slice_part(token, mark.size, token.size);
    if (token.size > 0)
        self->seen = stage->left;
    TRY(buffer_copy(&self->scratch, buffer_slice(&self->held)));
    TRY(buffer_copy(&self->scratch, token));
    slice text = buffer_slice(&self->scratch);
    int64_t end = text.size;
    for (int64_t i = 0; i < stage->right && end >= mark.size &&
                        slice_equals(slice_part(text, end - mark.size, end), mark);
         i++)
        end -= mark.size;
    self->held.size = 0;
    TRY(buffer_copy(&self->held, slice_part(text, end, text.size)));
    return pass_on(self, slice_part(text, 0, end));
}

/* For a tokenizer that has no decoder. */
static amp_status join_push(stage_state *self, slice token)
{
    if (self->seen++ > 0)
        TRY(pass_on(self, LITERAL(" ")));
    return pass_on(self, token);
}

static const stage_kind byte_level_stage = {byte_level_push, byte_level_finish};
static const stage_kind byte_fallback_stage = {byte_fallback_push, byte_fallback_finish};
static const stage_kind replace_stage = {replace_push, NULL};
static const stage_kind metaspace_stage = {metaspace_push, NULL};
static const stage_kind strip_stage = {strip_push, NULL};
static const stage_kind join_stage = {join_push, NULL};

void decoding_init(decoding *self, const stage_list *list)
{
    self->count = list->count;
    for (int32_t i = 0; i < list->count; i++)
        self->states[i] = (stage_state){.stage = &list->items[i], .whole = self};
}

void decoding_free(decoding *self)
{
    for (int32_t i = 0; i < self->count; i++) {
        buffer_free(&self->states[i].held);
        buffer_free(&self->states[i].scratch);
    }
}

amp_status decoding_push(decoding *self, slice token)
{
    return push_to(self, 0, token);
}

amp_status decoding_finish(decoding *self)
{
    for (stage_state *state = self->states; state < self->states + self->count; state++) {
        if (state->stage->kind->finish)
            TRY(state->stage->kind->finish(state));
        state->seen = state->held.size = 0;
    }
    return AMP_OK;
}

/* ---- Reading ---- */

static amp_status add_stage(stage_list *list, const stage_kind *kind, slice from, slice to)
{
    if (list->count == MAX_STAGES)
        return FAIL(AMP_ERR_UNSUPPORTED, "more than %d decoders are not supported", MAX_STAGES);
    decoder_stage *stage = &list->items[list->count++];
    *stage = (decoder_stage){.kind = kind, .is_fused = list->is_fused};
    TRY(slice_copy(from, &stage->from));
    return slice_copy(to, &stage->to);
}

static amp_status add_token_stage(stage_list *list, const stage_kind *kind)
{
    return list->is_fused ? FAIL(AMP_ERR_UNSUPPORTED, "is not supported after tokens are fused")
                          : add_stage(list, kind, LITERAL(""), LITERAL(""));
}

static amp_status read_fuse(void *list, const json_t *json)
{
    (void)json;
    ((stage_list *)list)->is_fused = true;
    return AMP_OK;
}

static amp_status read_byte_level(void *list, const json_t *json)
{
    TRY(add_token_stage(list, &byte_level_stage));
    return read_fuse(list, json);
}

static amp_status read_byte_fallback(void *list, const json_t *json)
{
    (void)json;
    return add_token_stage(list, &byte_fallback_stage);
}

static amp_status read_replace(void *target, const json_t *json)
{
    stage_list *list = target;
    slice from = string_slice(field(field(json, "pattern"), "String")), to;
    TRY(read_string(json, "content", &to));
    if (from.size == 0)
        return FAIL(AMP_ERR_UNSUPPORTED, "a pattern other than a \"String\" is not supported");
    if (list->is_fused) /* a longer one could span the parts */
        TRY(read_character(field(json, "pattern"), "String", &from));
    list->growth *= max_int(1, (to.size + from.size - 1) / from.size);
    if (list->growth > MAX_GROWTH)
        return FAIL(AMP_ERR_FORMAT, "makes the text grow beyond all reason");
    return add_stage(list, &replace_stage, from, to);
}

static amp_status read_metaspace(void *list, const json_t *json)
{
    slice replacement;
    int32_t prepend_flags = 0;
    TRY(read_character(json, "replacement", &replacement));
    TRY(read_prepend_scheme(json, &prepend_flags));
    return add_stage(list, prepend_flags ? &metaspace_stage : &replace_stage, replacement,
                     LITERAL(" "));
}

static amp_status read_strip(void *target, const json_t *json)
{
    stage_list *list = target;
    slice content;
    TRY(read_character(json, "content", &content));
    TRY(add_stage(list, &strip_stage, content, LITERAL("")));
    decoder_stage *stage = &list->items[list->count - 1];
    TRY(read_count(json, "start", &stage->left));
    TRY(read_count(json, "stop", &stage->right));
    return stage->right <= MAX_STRIPPED
               ? AMP_OK
               : FAIL(AMP_ERR_UNSUPPORTED, "a \"stop\" over %d is not supported", MAX_STRIPPED);
}

static const component_kind kinds[] = {
    {"ByteLevel", read_byte_level}, {"ByteFallback", read_byte_fallback}, {"Fuse", read_fuse},
    {"Replace", read_replace},      {"Metaspace", read_metaspace},        {"Strip", read_strip},
};

amp_status read_decoder(stage_list *list, const json_t *root)
{
    static const component_family family = {"decoder", "decoders", kinds, COUNT_OF(kinds)};
    list->growth = 1;
    return field(root, family.key) ? read_components(&family, root, list)
                                   : add_token_stage(list, &join_stage);
}

void stages_free(stage_list *list)
{
    for (int32_t i = 0; i < list->count; i++) {
        slice_free(list->items[i].from);
        slice_free(list->items[i].to);
    }
}
