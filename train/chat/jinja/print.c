/* Python's str(), repr() and json.dumps(). The last two differ in little but their spelling. */
#include "chat/jinja/value.h"

#include <math.h>
#include <stdio.h>
#include <utf8proc.h>

typedef struct printer {
    sandbox *box;
    const json_style *json; /* NULL for repr() */
    string_builder out;
    int32_t level;
} printer;

static void put(printer *p, const char *bytes)
{
    string_append_c(p->box, &p->out, bytes);
}

/* The fewest digits that read back as the same number. */
static void print_float(printer *p, double x)
{
    if (!isfinite(x)) {
        static const char *const names[2][2] = {{"inf", "nan"}, {"Infinity", "NaN"}};
        put(p, x < 0 ? "-" : "");
        put(p, names[p->json != NULL][isnan(x) != 0]);
        return;
    }
    char text[400];
    int decimals = -1;
    do {
        spend_steps(p->box, 16);
        snprintf(text, sizeof text, "%.*e", ++decimals, x);
    } while (decimals < 16 && strtod(text, NULL) != x);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16)
        snprintf(text, sizeof text, "%.*f", (int)max_int(1, decimals - exponent), x);
    put(p, text);
}

static bool is_printable(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return code == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

enum { ESCAPE_BYTES = 24 };

/* Writes the escape sequence for `code`, if it needs one. */
static bool escape(const printer *p, int32_t code, char quote, char text[ESCAPE_BYTES])
{
    static const char letters[' '] = {
        ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\b'] = 'b', ['\f'] = 'f'};
    unsigned u = (unsigned)code;
    if (code == quote || code == '\\')
        return snprintf(text, ESCAPE_BYTES, "\\%c", code) > 0;
    if (u < ' ' && letters[u] && (p->json || (code != '\b' && code != '\f')))
        return snprintf(text, ESCAPE_BYTES, "\\%c", letters[u]) > 0;
    if (p->json ? code >= ' ' && (code < 0x7F || !p->json->ensure_ascii) : is_printable(code))
        return false;
    if (!p->json && u <= 0xFF)
        return snprintf(text, ESCAPE_BYTES, "\\x%02x", u) > 0;
    if (u <= 0xFFFF)
        return snprintf(text, ESCAPE_BYTES, "\\u%04x", u) > 0;
    if (!p->json)
        return snprintf(text, ESCAPE_BYTES, "\\U%08x", u) > 0;
    return snprintf(text, ESCAPE_BYTES, "\\u%04x\\u%04x", 0xD7C0 + (u >> 10),
                    0xDC00 + (u & 0x3FF)) > 0;
}

static void print_quoted(printer *p, string text)
{
    bool doubled = p->json || (memchr(text.bytes, '\'', (size_t)text.size) &&
                               !memchr(text.bytes, '"', (size_t)text.size));
    const char *quote = doubled ? "\"" : "'";
    put(p, quote);
    for (int64_t at = 0, end = 0; at < text.size; at = end) {
        char escaped[ESCAPE_BYTES];
        int32_t code = string_next(text, &end);
        string from = string_part(text, at, end);
        string_append_for(p->box, &p->out,
                          escape(p, code, *quote, escaped) ? string_of(escaped) : from, from);
    }
    put(p, quote);
}

static void print_value(printer *p, value v);

static void print_key(printer *p, value key)
{
    bool needs_quotes = p->json && key.kind != VALUE_STRING;
    if (needs_quotes)
        value_require(p->box, key, KINDS_NUMBER | KIND(NONE), "a key in JSON");
    put(p, needs_quotes ? "\"" : "");
    print_value(p, key);
    put(p, needs_quotes ? "\"" : "");
    string_append(p->box, &p->out, p->json ? p->json->colon : string_of(": "));
}

static void break_line(printer *p)
{
    if (!p->json || !p->json->indent)
        return;
    put(p, "\n");
    for (int32_t i = 0; i < p->level; i++)
        string_append(p->box, &p->out, *p->json->indent);
}

static void print_members(printer *p, value v, const char *open, const char *close)
{
    collection all = *v.members;
    if (v.kind == VALUE_DICT && p->json && p->json->sort_keys) {
        all.items = value_sort(p->box, all, all.keys, false).members->items;
        all.keys = value_sort(p->box, value_iterate(p->box, v), all.keys, false).members->items;
    }
    sandbox_enter(p->box);
    put(p, open);
    p->level++;
    for (int64_t i = 0; i < all.count; i++) {
        if (i > 0)
            string_append(p->box, &p->out, p->json ? p->json->comma : string_of(", "));
        break_line(p);
        if (v.kind == VALUE_DICT)
            print_key(p, all.keys[i]);
        print_value(p, all.items[i]);
    }
    p->level--;
    if (all.count > 0)
        break_line(p);
    put(p, close);
    sandbox_leave(p->box);
}

static void print_value(printer *p, value v)
{
    static const char *const words[2][3] = {{"False", "True", "None"}, {"false", "true", "null"}};
    char digits[24];
    if (p->json)
        value_require(p->box, v,
                      KIND(NONE) | KINDS_NUMBER | KIND(STRING) | KINDS_ARRAY | KIND(DICT),
                      "tojson");
    if (value_in(v, KIND(NONE) | KIND(BOOL))) {
        put(p, words[p->json != NULL][v.kind == VALUE_NONE ? 2 : v.integer]);
    } else if (v.kind == VALUE_INT) {
        snprintf(digits, sizeof digits, "%lld", (long long)v.integer);
        put(p, digits);
    } else if (v.kind == VALUE_FLOAT) {
        print_float(p, v.real);
    } else if (v.kind == VALUE_STRING && (p->json || !v.is_markup)) {
        print_quoted(p, v.text);
    } else if (v.kind == VALUE_DICT) {
        print_members(p, v, "{", "}");
    } else if (v.kind == VALUE_LIST || p->json) {
        print_members(p, v, "[", "]");
    } else if (v.kind == VALUE_TUPLE) {
        print_members(p, v, "(", v.members->count == 1 ? ",)" : ")");
    } else if (v.kind == VALUE_UNDEFINED) {
        put(p, "Undefined");
    } else {
        UNSUPPORTED(p->box, "printing %s is not supported",
                    v.is_markup ? "a safe string inside a list" : value_kind_name(v));
    }
}

string value_to_json(sandbox *box, value v, const json_style *style)
{
    printer p = {.box = box, .json = style};
    print_value(&p, v);
    return string_built(&p.out);
}

string value_to_string(sandbox *box, value v)
{
    if (value_in(v, KIND(STRING) | KIND(UNDEFINED)))
        return v.kind == VALUE_STRING ? v.text : string_of("");
    printer p = {.box = box};
    print_value(&p, v);
    return string_built(&p.out);
}
