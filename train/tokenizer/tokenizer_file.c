#include "tokenizer/tokenizer_file.h"

#include <string.h>

static char peek(scanner *self)
{
    const char *next = self->text + self->position;
    while (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')
        next++;
    self->position = next - self->text;
    return *next;
}

bool scan_mark(scanner *self, char mark)
{
    bool found = peek(self) == mark;
    self->position += found;
    return found;
}

bool scan_count(scanner *self, int64_t *value)
{
    peek(self);
    const char *digits = self->text + self->position;
    int count = 0;
    for (*value = 0; count < 18 && digits[count] >= '0' && digits[count] <= '9'; count++)
        *value = *value * 10 + (digits[count] - '0');
    self->position += count;
    return count > 0;
}

/* A string as it is written, with its quotes. */
static bool scan_quoted(scanner *self, slice *quoted, bool *has_escapes)
{
    if (peek(self) != '"')
        return false;
    const char *start = self->text + self->position, *next = start + 1;
    for (; *next != '"'; next++) {
        if (*next == '\\') {
            *has_escapes = true;
            next++;
        }
        if ((uint8_t)*next < ' ')
            return false;
    }
    *quoted = slice_of(start, next + 1 - start);
    self->position += quoted->size;
    return true;
}

bool scan_string(scanner *self, slice *value)
{
    slice quoted;
    bool has_escapes = false;
    if (!scan_quoted(self, &quoted, &has_escapes))
        return false;
    *value = slice_part(quoted, 1, quoted.size - 1);
    if (!has_escapes)
        return true;
    json_decref(self->unescaped[1]);
    self->unescaped[1] = self->unescaped[0];
    self->unescaped[0] =
        json_loadb(quoted.bytes, (size_t)quoted.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    *value = string_slice(self->unescaped[0]);
    return value->bytes;
}

static int64_t count_newlines(const char *text, int64_t size)
{
    int64_t count = 0;
    for (int64_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

amp_status scan_error(const scanner *self, const char *expected)
{
    return FAIL(AMP_ERR_FORMAT, "line %lld: expected %s",
                (long long)count_newlines(self->text, self->position) + 1, expected);
}

/* Moves to the comma or bracket after a value, which it does not check. Counts its members. */
static bool skip_value(scanner *self, int64_t *max_members)
{
    *max_members = 1;
    for (int64_t depth = 0;;) {
        slice quoted;
        bool has_escapes = false;
        if (scan_quoted(self, &quoted, &has_escapes))
            continue;
        char next = self->text[self->position];
        bool closes = next == ']' || next == '}';
        if (next == '\0' || next == '"')
            return false;
        if (depth == 0 && (closes || next == ','))
            return true;
        depth += (next == '[' || next == '{') - closes;
        *max_members += depth == 1 && next == ',';
        self->position++;
    }
}

/* After a "{" or a ",": takes a key and its colon. */
static bool scan_key(scanner *self, slice *quoted)
{
    bool has_escapes = false;
    return scan_quoted(self, quoted, &has_escapes) && scan_mark(self, ':');
}

static bool enter_model(scanner *self)
{
    slice key;
    int64_t members = 0;
    for (bool more = scan_mark(self, '{'); more && scan_key(self, &key);
         more = skip_value(self, &members) && scan_mark(self, ','))
        if (slice_equals(key, LITERAL("\"model\"")))
            return scan_mark(self, '{');
    return false;
}

/* Appends null in place of `value`, and its newlines, so that Jansson's line numbers are right. */
static amp_status leave_out(buffer *rest, slice value)
{
    int64_t newlines = count_newlines(value.bytes, value.size);
    TRY(buffer_copy(rest, LITERAL("null")));
    TRY(buffer_reserve(rest, newlines));
    memset(rest->bytes + rest->size, '\n', (size_t)newlines);
    rest->size += newlines;
    return AMP_OK;
}

/* Places the two scanners, and copies the rest. What it cannot follow is left for Jansson to name.
 */
static amp_status divide(tokenizer_file *self, slice text, buffer *rest)
{
    scanner file = {.text = text.bytes};
    int64_t copied = 0;
    slice key;
    for (bool more = enter_model(&file); more && scan_key(&file, &key);
         more = scan_mark(&file, ',')) {
        scanner value = file;
        if (!skip_value(&file, &value.max_members))
            break;
        bool is_vocab = slice_equals(key, LITERAL("\"vocab\""));
        if (!is_vocab && !slice_equals(key, LITERAL("\"merges\"")))
            continue;
        *(is_vocab ? &self->vocab : &self->merges) = value;
        TRY(buffer_copy(rest, slice_part(text, copied, value.position)));
        TRY(leave_out(rest, slice_part(text, value.position, file.position)));
        copied = file.position;
    }
    return buffer_copy(rest, slice_part(text, copied, text.size));
}

amp_status tokenizer_file_parse(tokenizer_file *self, slice text, const char *name)
{
    self->vocab.text = self->merges.text = "";
    buffer rest = {0};
    if (divide(self, text, &rest) == AMP_OK)
        self->root = json_object_from_text(rest.bytes, rest.size, name);
    buffer_free(&rest);
    return self->root ? AMP_OK : last_error();
}

void tokenizer_file_free(tokenizer_file *self)
{
    json_decref(self->root);
    for (int i = 0; i < COUNT_OF(self->vocab.unescaped); i++) {
        json_decref(self->vocab.unescaped[i]);
        json_decref(self->merges.unescaped[i]);
    }
}
