#include "chat/jinja/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <utf8proc.h>

typedef struct lexer {
    sandbox *box;
    string source; /* with a NUL after it */
    int64_t at;
    int64_t counted; /* the bytes whose lines are in box->line */
    lexeme *found;
    int64_t count, capacity;
} lexer;

/* Jinja reads any line ending as "\n", and drops the last one. */
static string normalize(sandbox *box, string source)
{
    char *bytes = sandbox_allocate(box, source.size + 1, 1);
    int64_t size = 0;
    for (int64_t at = 0, end = 0; at < source.size; at = end) {
        int32_t code = string_next(source, &end);
        if (code < 0)
            REJECT(box, "it is not valid UTF-8");
        if (code == '\r' && string_has_at(source, end, string_of("\n")))
            continue;
        memcpy(bytes + size, code == '\r' ? "\n" : source.bytes + at, (size_t)(end - at));
        size += end - at;
        box->line += bytes[size - 1] == '\n';
    }
    size -= size > 0 && bytes[size - 1] == '\n';
    bytes[size] = '\0';
    return (string){.bytes = bytes, .size = size};
}

static void count_lines(lexer *lex)
{
    for (; lex->counted < lex->at; lex->counted++)
        lex->box->line += lex->source.bytes[lex->counted] == '\n';
}

static void emit(lexer *lex, lexeme_kind kind, string text, value literal)
{
    if (lex->count == lex->capacity) {
        lex->capacity = max_int(64, 2 * lex->count);
        lex->found = sandbox_grow(lex->box, lex->found, lex->count, lex->capacity, sizeof(lexeme));
    }
    lex->found[lex->count++] = (lexeme){kind, lex->box->line, text, literal};
}

static int peek(const lexer *lex, int64_t ahead)
{
    return (uint8_t)lex->source.bytes[min_int(lex->at + ahead, lex->source.size)];
}

static bool skip(lexer *lex, const char *text)
{
    bool found = string_has_at(lex->source, lex->at, string_of(text));
    lex->at += found ? (int64_t)strlen(text) : 0;
    return found;
}

static void skip_space(lexer *lex)
{
    string rest = string_part(lex->source, lex->at, lex->source.size);
    lex->at += rest.size - string_strip(lex->box, rest, NULL, SIDE_LEFT).size;
}

/* ---- Inside a tag ---- */

static int32_t read_digits(lexer *lex, int base, int least, int most)
{
    int64_t code = 0;
    int count = 0;
    for (; count < most && isxdigit(peek(lex, 0)); count++, lex->at++) {
        int digit = isdigit(peek(lex, 0)) ? peek(lex, 0) - '0' : tolower(peek(lex, 0)) - 'a' + 10;
        if (digit >= base)
            break;
        code = code * base + digit;
    }
    if (count < least || code > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code))
        REJECT(lex->box, "a string has an escape that is no character");
    return (int32_t)code;
}

/* What follows a backslash; -1 for nothing. Python keeps the backslash of an unknown escape. */
static int32_t read_escape(lexer *lex)
{
    static const char simple[256] = {
        ['n'] = '\n', ['t'] = '\t', ['r'] = '\r',  ['a'] = '\a', ['b'] = '\b',
        ['f'] = '\f', ['v'] = '\v', ['\\'] = '\\', ['"'] = '"',  ['\''] = '\''};
    static const int hex_digits[256] = {['x'] = 2, ['u'] = 4, ['U'] = 8};
    int letter = peek(lex, 0);
    if (letter == 'N')
        UNSUPPORTED(lex->box, "the escape \\N is not supported");
    if (letter >= '0' && letter <= '7')
        return read_digits(lex, 8, 1, 3);
    if (skip(lex, "\n"))
        return -1;
    if (!simple[letter] && !hex_digits[letter])
        return '\\';
    lex->at++;
    return simple[letter] ? (uint8_t)simple[letter]
                          : read_digits(lex, 16, hex_digits[letter], hex_digits[letter]);
}

static value read_string(lexer *lex)
{
    int32_t quote = string_next(lex->source, &lex->at);
    string_builder out = {0};
    while (lex->at < lex->source.size) {
        int32_t code = string_next(lex->source, &lex->at);
        if (code == quote)
            return string_value(string_built(&out));
        if (code == '\\')
            code = read_escape(lex);
        if (code >= 0)
            string_append_character(lex->box, &out, code, string_of(""));
    }
    REJECT(lex->box, "a string is not closed");
}

static void copy_digits(lexer *lex, string_builder *out, int64_t prefix)
{
    string_append(lex->box, out, string_part(lex->source, lex->at, lex->at + prefix));
    lex->at += prefix;
    for (; isdigit(peek(lex, 0)) || (peek(lex, 0) == '_' && isdigit(peek(lex, 1))); lex->at++)
        if (peek(lex, 0) != '_')
            string_append(lex->box, out, string_part(lex->source, lex->at, lex->at + 1));
}

static value read_number(lexer *lex)
{
    bool is_index = peek(lex, -1) == '.'; /* as in pairs.0.1 */
    string_builder out = {0};
    copy_digits(lex, &out, 0);
    int64_t whole = out.size;
    if (!is_index && peek(lex, 0) == '.' && isdigit(peek(lex, 1)))
        copy_digits(lex, &out, 1);
    int64_t prefix = peek(lex, 1) == '+' || peek(lex, 1) == '-' ? 2 : 1;
    if (!is_index && tolower(peek(lex, 0)) == 'e' && isdigit(peek(lex, prefix)))
        copy_digits(lex, &out, prefix);
    bool is_float = out.size > whole;
    string_append_character(lex->box, &out, 0, string_of(""));
    const char *digits = string_built(&out).bytes;
    if (is_float)
        return float_value(strtod(digits, NULL));
    errno = 0;
    int64_t integer = strtoll(digits, NULL, 10);
    if (errno)
        UNSUPPORTED(lex->box, "integers beyond 64 bits are not supported");
    return int_value(integer);
}

static void read_symbol(lexer *lex, int64_t *open_brackets)
{
    static const char *const pairs[] = {"//", "**", "==", "!=", "<=", ">="};
    for (int i = 0; i < COUNT_OF(pairs); i++)
        if (skip(lex, pairs[i]))
            return;
    int symbol = peek(lex, 0);
    if (!symbol || !strchr("+-*/%~[](){}<>=.:|,", symbol)) {
        int64_t end = lex->at;
        string_next(lex->source, &end);
        REJECT(lex->box, "unexpected '%.*s'", SHOWN(string_part(lex->source, lex->at, end)));
    }
    *open_brackets += (strchr("[({", symbol) != NULL) - (strchr("])}", symbol) != NULL);
    lex->at++;
}

static void read_lexeme(lexer *lex, int64_t *open_brackets)
{
    int64_t start = lex->at;
    int first = peek(lex, 0);
    lexeme_kind kind = LEXEME_LITERAL;
    value literal = none_value();
    if (first == '"' || first == '\'') {
        literal = read_string(lex);
    } else if (isdigit(first)) {
        literal = read_number(lex);
    } else if (isalpha(first) || first == '_') {
        kind = LEXEME_NAME;
        while (isalnum(peek(lex, 0)) || peek(lex, 0) == '_')
            lex->at++;
    } else {
        kind = LEXEME_SYMBOL;
        read_symbol(lex, open_brackets);
    }
    emit(lex, kind, string_part(lex->source, start, lex->at), literal);
}

/* ---- Tags, and the white space round them ---- */

/* Skips `closer` with its sign, if that is next, and the white space that goes with it. */
static bool skip_closer(lexer *lex, const char *closer)
{
    bool is_block = closer[0] != '}';
    int sign = peek(lex, 0) == '-' || (is_block && peek(lex, 0) == '+') ? peek(lex, 0) : 0;
    if (!string_has_at(lex->source, lex->at + (sign != 0), string_of(closer)))
        return false;
    lex->at += 2 + (sign != 0);
    if (sign == '-')
        skip_space(lex);
    else if (is_block && !sign)
        skip(lex, "\n");
    return true;
}

static void read_tag(lexer *lex, const char *opener, const char *closer)
{
    emit(lex, LEXEME_SYMBOL, string_of(opener), none_value());
    for (int64_t open_brackets = 0;; read_lexeme(lex, &open_brackets)) {
        skip_space(lex);
        count_lines(lex);
        if (open_brackets <= 0 && skip_closer(lex, closer))
            break;
        if (lex->at == lex->source.size)
            REJECT(lex->box, "'%s' is not closed", opener);
    }
    emit(lex, LEXEME_SYMBOL, string_of(closer), none_value());
}

static void skip_comment(lexer *lex)
{
    for (; !skip_closer(lex, "#}"); lex->at++)
        if (lex->at == lex->source.size)
            REJECT(lex->box, "a comment is not closed");
}

/* Emits the text from `start` to the tag at `end`, less the white space that the tag removes. */
static void emit_data(lexer *lex, int64_t start, int64_t end)
{
    const char *bytes = lex->source.bytes;
    string data = string_part(lex->source, start, end);
    string stripped = string_strip(lex->box, data, NULL, SIDE_RIGHT);
    if (end < lex->source.size && bytes[end + 2] == '-') {
        data = stripped;
    } else if (end < lex->source.size && bytes[end + 1] != '{' && bytes[end + 2] != '+') {
        int64_t line = end;
        while (line > start + stripped.size && bytes[line - 1] != '\n')
            line--;
        if (line == 0 || bytes[line - 1] == '\n')
            data.size = line - start;
    }
    if (data.size > 0)
        emit(lex, LEXEME_DATA, data, string_value(data));
}

/* Moves to the next tag, or the end, and returns the second character of its opener. */
static int find_tag(lexer *lex)
{
    for (; lex->at < lex->source.size; lex->at++)
        if (peek(lex, 0) == '{' && peek(lex, 1) && strchr("{%#", peek(lex, 1)))
            return peek(lex, 1);
    return 0;
}

static void skip_opener(lexer *lex)
{
    lex->at += peek(lex, 2) == '-' || peek(lex, 2) == '+' ? 3 : 2;
}

/* Skips the rest of a tag that is only `name`, or else nothing. */
static bool skip_bare_tag(lexer *lex, const char *name)
{
    int64_t start = lex->at;
    skip_space(lex);
    if (skip(lex, name)) {
        skip_space(lex);
        /* Jinja does not trim the newline after {% raw %}. */
        if ((strcmp(name, "raw") == 0 && skip(lex, "%}")) || skip_closer(lex, "%}"))
            return true;
    }
    lex->at = start;
    return false;
}

static void read_raw(lexer *lex)
{
    for (int64_t start = lex->at;;) {
        int64_t end = string_find(lex->box, lex->source, string_of("{%"), lex->at);
        if (end < 0)
            REJECT(lex->box, "'raw' is not closed");
        lex->at = end;
        skip_opener(lex);
        if (skip_bare_tag(lex, "endraw")) {
            emit_data(lex, start, end);
            return;
        }
    }
}

const lexeme *jinja_lex(sandbox *box, string source)
{
    box->line = 1;
    lexer lex = {.box = box, .source = normalize(box, source)};
    box->line = 1;
    while (lex.at < lex.source.size) {
        int64_t start = lex.at;
        int tag = find_tag(&lex);
        emit_data(&lex, start, lex.at);
        count_lines(&lex);
        if (!tag)
            break;
        skip_opener(&lex);
        if (tag == '#')
            skip_comment(&lex);
        else if (tag == '{')
            read_tag(&lex, "{{", "}}");
        else if (skip_bare_tag(&lex, "raw"))
            read_raw(&lex);
        else
            read_tag(&lex, "{%", "%}");
    }
    emit(&lex, LEXEME_END, string_of("the end"), none_value());
    return lex.found;
}
