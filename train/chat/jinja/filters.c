/* What may follow `|`. */
#include "chat/jinja/builtins.h"
#include "chat/jinja/operators.h"

#include <errno.h>
#include <math.h>

/* ---- Single values ---- */

static value with_default(const builtin_call *c)
{
    bool is_missing =
        c->self.kind == VALUE_UNDEFINED || (value_is_true(c->at[1]) && !value_is_true(c->self));
    if (!is_missing)
        return c->self;
    return c->given[0] ? c->at[0] : string_value(string_of(""));
}

static value length(const builtin_call *c)
{
    return int_value(value_length(c->box, c->self));
}

enum { PLAIN, SAFE, ESCAPED };

static value to_string(const builtin_call *c)
{
    value result = string_value(value_to_string(c->box, c->self));
    if (c->row->variant == ESCAPED && !c->self.is_markup)
        result.text = string_escape_html(c->box, result.text);
    result.is_markup = c->self.is_markup || c->row->variant != PLAIN;
    return result;
}

/* None unless `text` is a decimal number. */
static value parse_number(sandbox *box, string text)
{
    string_builder copy = {0};
    string_append(box, &copy, string_strip(box, text, NULL, SIDE_BOTH));
    string_append_character(box, &copy, 0, string_of(""));
    const char *start = string_built(&copy).bytes, *end = start + copy.size - 1;
    char *stop = NULL;
    spend_steps(box, copy.size);
    if (start == end || strpbrk(start, "xX("))
        return none_value();
    errno = 0;
    int64_t integer = strtoll(start, &stop, 10);
    if (stop == end && !errno)
        return int_value(integer);
    double real = strtod(start, &stop);
    return stop == end ? float_value(real) : none_value();
}

static value to_number(const builtin_call *c)
{
    bool to_float = c->row->variant == VALUE_FLOAT;
    value number = value_require(c->box, c->self, ~KIND(UNDEFINED), c->row->name);
    if (number.kind == VALUE_STRING)
        number = parse_number(c->box, number.text);
    if (!value_in(number, KINDS_NUMBER) || (!to_float && isnan(value_real(number)))) {
        value zero = to_float ? float_value(0) : int_value(0);
        return c->given[0] ? c->at[0] : zero;
    }
    if (to_float)
        return float_value(value_real(number));
    if (number.kind == VALUE_FLOAT && fabs(number.real) >= 0x1p63)
        UNSUPPORTED(c->box, "integers beyond 64 bits are not supported");
    return int_value(number.kind == VALUE_FLOAT ? (int64_t)number.real : number.integer);
}

static value absolute(const builtin_call *c)
{
    value number = value_require(c->box, c->self, KINDS_NUMBER, "abs");
    return value_operate(c->box, number, "*", int_value(signbit(value_real(number)) ? -1 : 1));
}

static value format(const builtin_call *c)
{
    return jinja_percent_format(c->box, value_to_string(c->box, c->self), c->rest.positional);
}

/* A string, or so many spaces. */
static string indentation(sandbox *box, value width)
{
    if (width.kind == VALUE_STRING)
        return width.text;
    return value_operate(box, string_value(string_of(" ")), "*", width).text;
}

static value indent(const builtin_call *c)
{
    string margin = indentation(c->box, c->given[0] ? c->at[0] : int_value(4));
    string text = value_require(c->box, c->self, KIND(STRING), "indent").text;
    text = string_concat(c->box, text, string_of("\n"));
    const collection *lines = jinja_split_lines(c->box, text, false).members;
    string_builder out = {0};
    for (int64_t i = 0; i < lines->count; i++) {
        string line = lines->items[i].text;
        string_append_c(c->box, &out, i > 0 ? "\n" : "");
        if (i == 0 ? value_is_true(c->at[1]) : line.size > 0 || value_is_true(c->at[2]))
            string_append(c->box, &out, margin);
        string_append(c->box, &out, line);
    }
    return string_value(string_built(&out));
}

/* That of transformers, which unlike Jinja's keeps the order of keys and escapes no HTML. */
static value to_json(const builtin_call *c)
{
    bool indents = c->at[1].kind != VALUE_NONE;
    string margin = indents ? indentation(c->box, c->at[1]) : string_of("");
    json_style style = {.ensure_ascii = value_is_true(c->at[0]),
                        .sort_keys = value_is_true(c->at[3]),
                        .indent = indents ? &margin : NULL,
                        .comma = string_of(indents ? "," : ", "),
                        .colon = string_of(": ")};
    if (c->at[2].kind != VALUE_NONE) {
        collection both = value_iterate(c->box, c->at[2]);
        if (both.count != 2)
            REJECT(c->box, "tojson takes two separators");
        style.comma = value_require(c->box, both.items[0], KIND(STRING), "tojson").text;
        style.colon = value_require(c->box, both.items[1], KIND(STRING), "tojson").text;
    }
    return string_value(value_to_json(c->box, c->self, &style));
}

/* ---- Sequences ---- */

static value collect(sandbox *box, collection items, value_kind kind)
{
    return (value){.kind = kind,
                   .members = NEW(box, collection, .items = items.items, .count = items.count)};
}

static value to_list(const builtin_call *c)
{
    return collect(c->box, value_iterate(c->box, c->self), VALUE_LIST);
}

static value at_end(const builtin_call *c)
{
    bool is_first = c->row->variant == SIDE_LEFT;
    value_require(c->box, c->self, is_first ? KINDS_ITERABLE : KINDS_ITERABLE & ~KIND(GENERATOR),
                  c->row->name);
    collection all = value_iterate(c->box, c->self);
    if (all.count == 0)
        return undefined_value(string_of(""));
    if (c->self.kind == VALUE_GENERATOR)
        *c->self.members = (collection){.items = all.items + 1, .count = all.count - 1};
    return all.items[is_first ? 0 : all.count - 1];
}

static value reverse(const builtin_call *c)
{
    const value backwards[] = {none_value(), none_value(), int_value(-1)};
    if (c->self.kind == VALUE_STRING)
        return value_slice(c->box, c->self, backwards);
    value reversed = value_slice(c->box, to_list(c), backwards);
    reversed.kind = c->self.kind == VALUE_GENERATOR ? VALUE_LIST : VALUE_GENERATOR;
    return reversed;
}

static value items(const builtin_call *c)
{
    if (c->self.kind == VALUE_UNDEFINED)
        return collection_value(c->box, VALUE_GENERATOR);
    return dict_pairs(c->box, value_require(c->box, c->self, KIND(DICT), "items"), VALUE_GENERATOR);
}

/* Follows a path such as "function.name" or "pair.0". None leads to the item itself. */
static value follow(sandbox *box, value item, value path)
{
    if (path.kind != VALUE_STRING)
        return path.kind == VALUE_NONE ? item : value_item(box, item, path);
    for (int64_t at = 0, end = 0; at <= path.text.size; at = end + 1) {
        end = string_find(box, path.text, string_of("."), at);
        end = end < 0 ? path.text.size : end;
        value key = string_value(string_part(path.text, at, end));
        if (at < end && path.text.bytes[at] >= '0' && path.text.bytes[at] <= '9') {
            value index = parse_number(box, key.text);
            key = index.kind == VALUE_INT ? index : key;
        }
        item = value_item(box, item, key);
    }
    return item;
}

/* What `path` leads to in each item, with strings in lower case unless `keep_case`. */
static collection keys_of(sandbox *box, collection all, value path, bool keep_case)
{
    value keys = collection_value(box, VALUE_LIST);
    for (int64_t i = 0; i < all.count; i++) {
        value key = follow(box, all.items[i], path);
        if (key.kind == VALUE_STRING && !keep_case)
            key.text = string_change_case(box, key.text, CASE_LOWER);
        value_push(box, keys, key);
    }
    return *keys.members;
}

static value join(const builtin_call *c)
{
    collection parts = keys_of(c->box, value_iterate(c->box, c->self), c->at[1], true);
    return jinja_join(c->box, parts,
                      c->given[0] ? value_to_string(c->box, c->at[0]) : string_of(""));
}

static value sum(const builtin_call *c)
{
    collection terms = keys_of(c->box, value_iterate(c->box, c->self), c->at[0], true);
    value total = c->given[1] ? c->at[1] : int_value(0);
    for (int64_t i = 0; i < terms.count; i++)
        total = value_operate(c->box, total, "+", terms.items[i]);
    return total;
}

static value sort(const builtin_call *c)
{
    collection all = value_iterate(c->box, c->self);
    if (c->at[2].kind == VALUE_STRING && string_find(c->box, c->at[2].text, string_of(","), 0) >= 0)
        UNSUPPORTED(c->box, "sorting by several attributes is not supported");
    collection keys = keys_of(c->box, all, c->at[2], value_is_true(c->at[1]));
    return value_sort(c->box, all, keys.items, value_is_true(c->at[0]));
}

static value sort_dict(const builtin_call *c)
{
    value dict = value_require(c->box, c->self, KIND(DICT), "dictsort");
    collection pairs = *dict_pairs(c->box, dict, VALUE_LIST).members;
    bool by_value = c->given[1] && string_is(string_parameter(c, 1), "value");
    collection keys = keys_of(c->box, pairs, int_value(by_value), value_is_true(c->at[0]));
    return value_sort(c->box, pairs, keys.items, value_is_true(c->at[2]));
}

static value extreme(const builtin_call *c)
{
    collection all = value_iterate(c->box, c->self);
    if (all.count == 0)
        return undefined_value(string_of(""));
    collection keys = keys_of(c->box, all, c->at[1], value_is_true(c->at[0]));
    return value_sort(c->box, all, keys.items, c->row->variant).members->items[0];
}

static value unique(const builtin_call *c)
{
    collection all = value_iterate(c->box, c->self);
    collection keys = keys_of(c->box, all, c->at[1], value_is_true(c->at[0]));
    value seen = collection_value(c->box, VALUE_DICT);
    for (int64_t i = 0; i < keys.count; i++)
        if (!dict_find(c->box, seen, keys.items[i]))
            dict_add(c->box, seen, keys.items[i], all.items[i]);
    return collect(c->box, *seen.members, VALUE_GENERATOR);
}

/* `map` and `select` read any false value, such as none, as empty. */
static collection items_if_true(const builtin_call *c)
{
    return value_is_true(c->self) ? value_iterate(c->box, c->self) : (collection){0};
}

/* Runs the filter or test that argument `index` names on `item`, with the arguments after it. */
static value run_named(const builtin_call *c, const builtin *(*find)(sandbox *, string),
                       int64_t index, value item)
{
    call_arguments rest = c->rest;
    value name = value_require(c->box, rest.positional.items[index], KIND(STRING), c->row->name);
    rest.positional.items += index + 1;
    rest.positional.count -= index + 1;
    return builtin_run(c->box, find(c->box, name.text), item, rest);
}

static value map_attribute(const builtin_call *c)
{
    collection found = keys_of(c->box, items_if_true(c), c->at[0], true);
    for (int64_t i = 0; i < found.count; i++)
        if (found.items[i].kind == VALUE_UNDEFINED && c->at[1].kind != VALUE_NONE)
            found.items[i] = c->at[1];
    return collect(c->box, found, VALUE_GENERATOR);
}

static value map(const builtin_call *c)
{
    static const builtin by_attribute = {"map", map_attribute, "attribute default", 1, 0};
    if (c->rest.positional.count == 0)
        return builtin_run(c->box, &by_attribute, c->self, c->rest);
    collection all = items_if_true(c);
    value mapped = collection_value(c->box, VALUE_GENERATOR);
    for (int64_t i = 0; i < all.count; i++)
        value_push(c->box, mapped, run_named(c, jinja_filter, 0, all.items[i]));
    return mapped;
}

/* The rows that require an argument test the attribute that it names. */
static value select_items(const builtin_call *c)
{
    collection all = items_if_true(c), arguments = c->rest.positional;
    int test = c->row->required;
    value kept = collection_value(c->box, VALUE_GENERATOR);
    for (int64_t i = 0; i < all.count; i++) {
        value tested = follow(c->box, all.items[i], test ? arguments.items[0] : none_value());
        spend_steps(c->box, 1);
        if (arguments.count > test)
            tested = run_named(c, jinja_test, test, tested);
        if (value_is_true(tested) == c->row->variant)
            value_push(c->box, kept, all.items[i]);
    }
    return kept;
}

static const builtin filters[] = {
    {"abs", absolute, "", 0, 0},
    {"capitalize", jinja_change_case, "", 0, CASE_CAPITALIZE},
    {"count", length, "", 0, 0},
    {"d", with_default, "default_value boolean", 0, 0},
    {"default", with_default, "default_value boolean", 0, 0},
    {"dictsort", sort_dict, "case_sensitive by reverse", 0, 0},
    {"e", to_string, "", 0, ESCAPED},
    {"escape", to_string, "", 0, ESCAPED},
    {"first", at_end, "", 0, SIDE_LEFT},
    {"float", to_number, "default", 0, VALUE_FLOAT},
    {"format", format, "*", 0, 0},
    {"indent", indent, "width first blank", 0, 0},
    {"int", to_number, "default", 0, VALUE_INT},
    {"items", items, "", 0, 0},
    {"join", join, "d attribute", 0, 0},
    {"last", at_end, "", 0, SIDE_RIGHT},
    {"length", length, "", 0, 0},
    {"list", to_list, "", 0, 0},
    {"lower", jinja_change_case, "", 0, CASE_LOWER},
    {"map", map, "*", 0, 0},
    {"max", extreme, "case_sensitive attribute", 0, true},
    {"min", extreme, "case_sensitive attribute", 0, false},
    {"reject", select_items, "*", 0, false},
    {"rejectattr", select_items, "*", 1, false},
    {"replace", jinja_replace, "old new count", 2, 0},
    {"reverse", reverse, "", 0, 0},
    {"safe", to_string, "", 0, SAFE},
    {"select", select_items, "*", 0, true},
    {"selectattr", select_items, "*", 1, true},
    {"sort", sort, "reverse case_sensitive attribute", 0, 0},
    {"string", to_string, "", 0, PLAIN},
    {"sum", sum, "attribute start", 0, 0},
    {"title", jinja_change_case, "", 0, CASE_JINJA_TITLE},
    {"tojson", to_json, "ensure_ascii indent separators sort_keys", 0, 0},
    {"trim", jinja_strip, "chars", 0, SIDE_BOTH},
    {"unique", unique, "case_sensitive attribute", 0, 0},
    {"upper", jinja_change_case, "", 0, CASE_UPPER},
};

const builtin *jinja_filter(sandbox *box, string name)
{
    const builtin *row = builtin_find(filters, COUNT_OF(filters), name);
    if (!row)
        UNSUPPORTED(box, "the filter '%.*s' is not supported", SHOWN(name));
    return row;
}
