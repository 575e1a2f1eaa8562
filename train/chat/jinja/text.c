#include "chat/jinja/text.h"

#include <utf8proc.h>

static void reserve(sandbox *box, string_builder *out, int64_t more)
{
    int64_t needed = out->size + more;
    if (needed > box->max_text)
        REJECT(box, "it makes too much text: over %lld bytes", (long long)box->max_text);
    if (out->bytes && needed <= out->capacity)
        return;
    out->capacity = needed + needed / 2 + 16;
    out->bytes = sandbox_grow(box, out->bytes, out->size, out->capacity, 1);
    if (box->tracks_origins)
        out->origins = sandbox_grow(box, out->origins, out->size, out->capacity, sizeof(origin));
}

/* A `stride` of 0 gives every byte the first origin. */
static void append(sandbox *box, string_builder *out, string text, const origin *origins,
                   int64_t stride)
{
    spend_bytes(box, text.size);
    reserve(box, out, text.size);
    memcpy(out->bytes + out->size, text.bytes, (size_t)text.size);
    for (int64_t i = 0; out->origins && i < text.size; i++) {
        origin from = origins ? origins[i * stride] : (origin){0};
        if (from.turn == 0 && box->turn > 0)
            from.turn = box->turn;
        out->origins[out->size + i] = from;
    }
    out->size += text.size;
}

void string_append(sandbox *box, string_builder *out, string text)
{
    append(box, out, text, text.origins, 1);
}

void string_append_c(sandbox *box, string_builder *out, const char *bytes)
{
    string_append(box, out, string_of(bytes));
}

void string_append_for(sandbox *box, string_builder *out, string text, string replaced)
{
    append(box, out, text, replaced.size > 0 ? replaced.origins : NULL, 0);
}

void string_append_character(sandbox *box, string_builder *out, int32_t code, string replaced)
{
    char bytes[4];
    int64_t size = utf8proc_encode_char(code, (utf8proc_uint8_t *)bytes);
    string_append_for(box, out, (string){.bytes = bytes, .size = size}, replaced);
}

string string_built(const string_builder *out)
{
    return (string){out->bytes ? out->bytes : "", out->size, out->origins, NULL};
}

string string_concat(sandbox *box, string a, string b)
{
    string_builder *out = a.owner;
    if (!out || a.bytes + a.size != out->bytes + out->size || out->size > 2 * a.size) {
        out = NEW(box, string_builder, 0);
        reserve(box, out, a.size + b.size);
        string_append(box, out, a);
    }
    string_append(box, out, b);
    string all = string_built(out);
    all.owner = out;
    return string_part(all, all.size - a.size - b.size, all.size);
}

int32_t string_next(string text, int64_t *at)
{
    int32_t code = (uint8_t)text.bytes[*at];
    int64_t size = 1;
    if (code >= 0x80)
        size = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + *at, text.size - *at, &code);
    *at += max_int(size, 1);
    return code;
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

int64_t string_previous(string text, int64_t at)
{
    do
        at--;
    while (at > 0 && continues_character(text.bytes[at]));
    return at;
}

int64_t string_length(sandbox *box, string text)
{
    spend_bytes(box, text.size);
    int64_t length = 0;
    for (int64_t i = 0; i < text.size; i++)
        length += !continues_character(text.bytes[i]);
    return length;
}

int64_t string_offset(sandbox *box, string text, int64_t index)
{
    int64_t at = 0;
    while (at < text.size && (continues_character(text.bytes[at]) || index-- > 0))
        at++;
    spend_bytes(box, at);
    return at;
}

bool is_python_space(int32_t code)
{
    if (code < 0x80)
        return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
    return code == 0x85 || code == 0x2028 || code == 0x2029 ||
           utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

int64_t string_find(sandbox *box, string text, string part, int64_t from)
{
    const char *found =
        memmem(text.bytes + from, (size_t)(text.size - from), part.bytes, (size_t)part.size);
    spend_bytes(box, (found ? found - text.bytes : text.size) - from + part.size);
    return found ? found - text.bytes : -1;
}

int64_t string_find_last(sandbox *box, string text, string part, int64_t end)
{
    for (int64_t at = end - part.size; at >= 0; at--) {
        spend_bytes(box, part.size);
        if (string_has_at(text, at, part))
            return at;
    }
    return -1;
}

static bool strips(sandbox *box, string text, int64_t at, const string *characters)
{
    int64_t end = at;
    int32_t code = string_next(text, &end);
    spend_steps(box, 1);
    return characters ? string_find(box, *characters, string_part(text, at, end), 0) >= 0
                      : is_python_space(code);
}

string string_strip(sandbox *box, string text, const string *characters, int sides)
{
    int64_t start = 0, end = text.size;
    while (sides & SIDE_LEFT && start < end && strips(box, text, start, characters))
        string_next(text, &start);
    while (sides & SIDE_RIGHT && start < end &&
           strips(box, text, string_previous(text, end), characters))
        end = string_previous(text, end);
    return string_part(text, start, end);
}

static bool is_cased(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

/* Some letters, such as the sharp s, become several. Of those a title has one capital. */
static void append_upper(sandbox *box, string_builder *out, int32_t code, string from, bool title)
{
    int32_t folded[4] = {code};
    int64_t count = 1;
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_LL)
        count = utf8proc_decompose_char(code, folded, COUNT_OF(folded), UTF8PROC_CASEFOLD, NULL);
    if (count <= 1)
        folded[0] = code;
    string_append_character(box, out, (title ? utf8proc_totitle : utf8proc_toupper)(folded[0]),
                            from);
    for (int64_t i = 1; i < count; i++)
        string_append_character(box, out, title ? folded[i] : utf8proc_toupper(folded[i]), from);
}

static void append_lower(sandbox *box, string_builder *out, int32_t code, string from,
                         bool ends_word)
{
    enum { SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, DOTTED_I = 0x130, DOT_ABOVE = 0x307 };
    string_append_character(
        box, out, code == SIGMA && ends_word ? FINAL_SIGMA : utf8proc_tolower(code), from);
    if (code == DOTTED_I)
        string_append_character(box, out, DOT_ABOVE, from);
}

static bool is_raised(letter_case wanted, int64_t at, int32_t previous)
{
    if (wanted == CASE_TITLE)
        return !is_cased(previous);
    if (wanted == CASE_JINJA_TITLE)
        return is_python_space(previous) ||
               (previous > 0 && previous < 0x80 && strchr("-({[<", previous));
    return wanted == CASE_UPPER || (wanted == CASE_CAPITALIZE && at == 0);
}

string string_change_case(sandbox *box, string text, letter_case wanted)
{
    string_builder out = {0};
    int32_t previous = ' ';
    for (int64_t at = 0, end = 0; at < text.size; at = end) {
        int32_t code = string_next(text, &end);
        string from = string_part(text, at, end);
        int64_t ahead = end;
        bool ends_word =
            is_cased(previous) && (end == text.size || !is_cased(string_next(text, &ahead)));
        if (is_raised(wanted, at, previous))
            append_upper(box, &out, code, from, wanted == CASE_CAPITALIZE || wanted == CASE_TITLE);
        else
            append_lower(box, &out, code, from, ends_word);
        previous = code;
    }
    return string_built(&out);
}

string string_escape_html(sandbox *box, string text)
{
    static const char *const entities[256] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\''] = "&#39;", ['"'] = "&#34;"};
    string_builder out = {0};
    for (int64_t i = 0; i < text.size; i++) {
        const char *entity = entities[(uint8_t)text.bytes[i]];
        string byte = string_part(text, i, i + 1);
        string_append_for(box, &out, entity ? string_of(entity) : byte, byte);
    }
    return string_built(&out);
}
