/* Python's methods of strings and dicts. As in Jinja's immutable sandbox, none changes its object.
 */
#include "chat/jinja/builtins.h"
#include "chat/jinja/operators.h"

#include <ctype.h>

/* The filters of the same names take any value, and print it first. */
static string own_text(const builtin_call *c)
{
    return value_to_string(c->box, c->self);
}

static value like_self(const builtin_call *c, string text)
{
    return (value){.kind = VALUE_STRING, .is_markup = c->self.is_markup, .text = text};
}

value jinja_strip(const builtin_call *c)
{
    bool of_space = c->at[0].kind == VALUE_NONE;
    string characters = of_space ? string_of("") : string_parameter(c, 0);
    return like_self(
        c, string_strip(c->box, own_text(c), of_space ? NULL : &characters, c->row->variant));
}

value jinja_change_case(const builtin_call *c)
{
    return like_self(c, string_change_case(c->box, own_text(c), (letter_case)c->row->variant));
}

/* The next match at or after `*from`, which moves past it; or -1. An empty `part` matches before
 * each character and at the end. */
static int64_t next_match(sandbox *box, string text, string part, int64_t *from)
{
    int64_t found = *from > text.size ? -1 : string_find(box, text, part, *from);
    *from = found + part.size;
    if (part.size == 0 && found >= 0 && found < text.size)
        string_next(text, from);
    else if (part.size == 0)
        *from = text.size + 1;
    return found;
}

value jinja_replace(const builtin_call *c)
{
    string text = own_text(c), old = value_to_string(c->box, c->at[0]);
    string replacement = value_to_string(c->box, c->at[1]);
    string_builder out = {0};
    int64_t copied = 0, from = 0, most = int_parameter(c, 2, -1);
    for (int64_t done = 0; done != most; done++) {
        int64_t found = next_match(c->box, text, old, &from);
        if (found < 0)
            break;
        string_append(c->box, &out, string_part(text, copied, found));
        copied = found + old.size;
        /* What a template puts in place of part of a message is part of that message. */
        if (replacement.origins)
            string_append(c->box, &out, replacement);
        else
            string_append_for(c->box, &out, replacement, string_part(text, found, copied));
    }
    string_append(c->box, &out, string_part(text, copied, text.size));
    return string_value(string_built(&out));
}

static value count_matches(const builtin_call *c)
{
    int64_t count = 0, from = 0;
    while (next_match(c->box, c->self.text, string_parameter(c, 0), &from) >= 0)
        count++;
    return int_value(count);
}

static int64_t find_from_side(sandbox *box, string text, string part, int side)
{
    return side == SIDE_LEFT ? string_find(box, text, part, 0)
                             : string_find_last(box, text, part, text.size);
}

static value find(const builtin_call *c)
{
    int64_t length = string_length(c->box, c->self.text), start = int_parameter(c, 1, 0);
    string text = value_slice(c->box, c->self, (value[]){c->at[1], c->at[2], none_value()}).text;
    int64_t found = find_from_side(c->box, text, string_parameter(c, 0), c->row->variant);
    if (found < 0 || start > length)
        return int_value(-1);
    return int_value(max_int(start < 0 ? start + length : start, 0) +
                     string_length(c->box, string_part(text, 0, found)));
}

/* The byte of the white space that is nearest to `side`, or -1. */
static int64_t find_space(sandbox *box, string text, int side)
{
    for (int64_t low = 0, high = text.size; low < high;) {
        int64_t at = side == SIDE_LEFT ? low : string_previous(text, high), end = at;
        spend_steps(box, 1);
        if (is_python_space(string_next(text, &end)))
            return at;
        if (side == SIDE_LEFT)
            low = end;
        else
            high = at;
    }
    return -1;
}

static value split(const builtin_call *c)
{
    int side = c->row->variant;
    bool at_space = c->at[0].kind == VALUE_NONE;
    string rest = c->self.text, separator = at_space ? string_of("") : string_parameter(c, 0);
    if (!at_space && separator.size == 0)
        REJECT(c->box, "'%s' is given an empty separator", c->row->name);
    value parts = collection_value(c->box, VALUE_LIST);
    for (int64_t most = int_parameter(c, 1, -1);;) {
        if (at_space)
            rest = string_strip(c->box, rest, NULL, side);
        int64_t at = at_space ? find_space(c->box, rest, side)
                              : find_from_side(c->box, rest, separator, side);
        if (at < 0 || parts.members->count == most)
            break;
        int64_t end = at + separator.size;
        if (at_space)
            string_next(rest, &end);
        string before = string_part(rest, 0, at), after = string_part(rest, end, rest.size);
        value_push(c->box, parts, like_self(c, side == SIDE_LEFT ? before : after));
        rest = side == SIDE_LEFT ? after : before;
    }
    if (!at_space || rest.size > 0)
        value_push(c->box, parts, like_self(c, rest));
    return side == SIDE_LEFT
               ? parts
               : value_slice(c->box, parts, (value[]){none_value(), none_value(), int_value(-1)});
}

static bool ends_line(int32_t code)
{
    return (code >= '\n' && code <= '\r') || (code >= 0x1C && code <= 0x1E) || code == 0x85 ||
           code == 0x2028 || code == 0x2029;
}

value jinja_split_lines(sandbox *box, string text, bool keep_ends)
{
    value lines = collection_value(box, VALUE_LIST);
    int64_t start = 0;
    spend_steps(box, text.size / 4);
    for (int64_t at = 0, end = 0; at < text.size; at = end) {
        if (!ends_line(string_next(text, &end)))
            continue;
        end += string_has_at(text, at, string_of("\r\n"));
        value_push(box, lines, string_value(string_part(text, start, keep_ends ? end : at)));
        start = end;
    }
    if (start < text.size)
        value_push(box, lines, string_value(string_part(text, start, text.size)));
    return lines;
}

static value split_lines(const builtin_call *c)
{
    return jinja_split_lines(c->box, c->self.text, value_is_true(c->at[0]));
}

static bool has_affix(const builtin_call *c, value affix)
{
    string text = c->self.text,
           part = value_require(c->box, affix, KIND(STRING), c->row->name).text;
    spend_bytes(c->box, part.size);
    return string_has_at(text, c->row->variant == SIDE_LEFT ? 0 : text.size - part.size, part);
}

static value has_any_affix(const builtin_call *c)
{
    if (c->at[0].kind != VALUE_TUPLE)
        return bool_value(has_affix(c, c->at[0]));
    for (int64_t i = 0; i < c->at[0].members->count; i++)
        if (has_affix(c, c->at[0].members->items[i]))
            return bool_value(true);
    return bool_value(false);
}

static value remove_affix(const builtin_call *c)
{
    string text = c->self.text;
    int64_t size = has_affix(c, c->at[0]) ? c->at[0].text.size : 0;
    return like_self(c, c->row->variant == SIDE_LEFT ? string_part(text, size, text.size)
                                                     : string_part(text, 0, text.size - size));
}

value jinja_join(sandbox *box, collection items, string separator)
{
    string_builder out = {0};
    for (int64_t i = 0; i < items.count; i++) {
        if (i > 0)
            string_append(box, &out, separator);
        string_append(box, &out, value_to_string(box, items.items[i]));
    }
    return string_value(string_built(&out));
}

static value join(const builtin_call *c)
{
    collection items = value_iterate(c->box, c->at[0]);
    for (int64_t i = 0; i < items.count; i++)
        value_require(c->box, items.items[i], KIND(STRING), "join");
    return jinja_join(c->box, items, c->self.text);
}

/* ---- Formatting, with no widths or precisions ---- */

value jinja_percent_format(sandbox *box, string format, collection items)
{
    string_builder out = {0};
    int64_t used = 0, at = 0;
    for (int64_t found; (found = string_find(box, format, string_of("%"), at)) >= 0;) {
        string_append(box, &out, string_part(format, at, found));
        at = min_int(found + 2, format.size);
        string directive = string_part(format, found, at);
        if (string_is(directive, "%%")) {
            string_append_c(box, &out, "%");
            continue;
        }
        if (!string_is(directive, "%s") && !string_is(directive, "%d"))
            UNSUPPORTED(box, "formats other than %%s and %%d are not supported");
        if (used == items.count)
            REJECT(box, "a format is given too few values");
        value item = items.items[used++];
        if (string_is(directive, "%d"))
            item = int_value(value_require(box, item, KINDS_INTEGER, "%d").integer);
        string_append(box, &out, value_to_string(box, item));
    }
    if (used < items.count)
        REJECT(box, "a format is given too many values");
    string_append(box, &out, string_part(format, at, format.size));
    return string_value(string_built(&out));
}

static value format_field(const builtin_call *c, string field, int64_t *next)
{
    collection keywords = c->rest.keywords;
    bool is_digit = field.size == 1 && isdigit((uint8_t)field.bytes[0]);
    if (field.size == 0 || is_digit) {
        int64_t index = is_digit ? field.bytes[0] - '0' : (*next)++;
        if (index >= c->rest.positional.count)
            REJECT(c->box, "a format is given too few values");
        return c->rest.positional.items[index];
    }
    const value *found =
        dict_find(c->box, (value){.kind = VALUE_DICT, .members = &keywords}, string_value(field));
    if (!found)
        UNSUPPORTED(c->box, "the format {%.*s} is not supported", SHOWN(field));
    return *found;
}

static value format_braces(const builtin_call *c)
{
    string text = c->self.text;
    string_builder out = {0};
    for (int64_t at = 0, next = 0; at < text.size; at++) {
        char byte = text.bytes[at];
        bool is_brace = byte == '{' || byte == '}';
        if (!is_brace || (at + 1 < text.size && text.bytes[at + 1] == byte)) {
            string_append(c->box, &out, string_part(text, at, at + 1));
            at += is_brace;
            continue;
        }
        int64_t end = string_find(c->box, text, string_of("}"), at);
        if (end <= at)
            REJECT(c->box, "a format has a single '%c'", byte);
        value item = format_field(c, string_part(text, at + 1, end), &next);
        string_append(c->box, &out, value_to_string(c->box, item));
        at = end;
    }
    return string_value(string_built(&out));
}

/* ---- Dicts ---- */

static value get(const builtin_call *c)
{
    const value *found = dict_find(c->box, c->self, c->at[0]);
    return found ? *found : c->at[1];
}

enum { KEYS, VALUES, PAIRS };

static value view(const builtin_call *c)
{
    const collection *all = c->self.members;
    if (c->row->variant == PAIRS)
        return dict_pairs(c->box, c->self, VALUE_VIEW);
    value *items = c->row->variant == KEYS ? all->keys : all->items;
    return (value){.kind = VALUE_VIEW,
                   .members = NEW(c->box, collection, .items = items, .count = all->count)};
}

static const builtin string_methods[] = {
    {"strip", jinja_strip, "chars", 0, SIDE_BOTH},
    {"lstrip", jinja_strip, "chars", 0, SIDE_LEFT},
    {"rstrip", jinja_strip, "chars", 0, SIDE_RIGHT},
    {"split", split, "sep maxsplit", 0, SIDE_LEFT},
    {"rsplit", split, "sep maxsplit", 0, SIDE_RIGHT},
    {"splitlines", split_lines, "keepends", 0, 0},
    {"startswith", has_any_affix, "prefix", 1, SIDE_LEFT},
    {"endswith", has_any_affix, "suffix", 1, SIDE_RIGHT},
    {"removeprefix", remove_affix, "prefix", 1, SIDE_LEFT},
    {"removesuffix", remove_affix, "suffix", 1, SIDE_RIGHT},
    {"find", find, "sub start end", 1, SIDE_LEFT},
    {"rfind", find, "sub start end", 1, SIDE_RIGHT},
    {"count", count_matches, "sub", 1, 0},
    {"replace", jinja_replace, "old new count", 2, 0},
    {"lower", jinja_change_case, "", 0, CASE_LOWER},
    {"upper", jinja_change_case, "", 0, CASE_UPPER},
    {"capitalize", jinja_change_case, "", 0, CASE_CAPITALIZE},
    {"title", jinja_change_case, "", 0, CASE_TITLE},
    {"join", join, "iterable", 1, 0},
    {"format", format_braces, "*", 0, 0},
};

static const builtin dict_methods[] = {
    {"get", get, "key default", 1, 0},
    {"keys", view, "", 0, KEYS},
    {"values", view, "", 0, VALUES},
    {"items", view, "", 0, PAIRS},
};

const builtin *jinja_method(value of, string name)
{
    if (of.kind == VALUE_STRING)
        return builtin_find(string_methods, COUNT_OF(string_methods), name);
    return of.kind == VALUE_DICT ? builtin_find(dict_methods, COUNT_OF(dict_methods), name) : NULL;
}
