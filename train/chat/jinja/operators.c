#include "chat/jinja/operators.h"

#include "chat/jinja/builtins.h"

#include <math.h>

/* ---- Arithmetic ---- */

/* Whether both are integers. Fails unless both are numbers. */
static bool are_integers(sandbox *box, value a, const char *symbol, value b)
{
    value_require(box, a, ~KIND(UNDEFINED), symbol);
    value_require(box, b, ~KIND(UNDEFINED), symbol);
    if (!value_in(a, KINDS_NUMBER) || !value_in(b, KINDS_NUMBER))
        REJECT(box, "%s cannot take %s and %s", symbol, value_kind_name(a), value_kind_name(b));
    return a.kind != VALUE_FLOAT && b.kind != VALUE_FLOAT;
}

static void check_overflow(sandbox *box, bool overflowed)
{
    if (overflowed)
        UNSUPPORTED(box, "integers beyond 64 bits are not supported");
}

static void push_all(sandbox *box, value list, value more)
{
    for (int64_t i = 0; i < more.members->count; i++)
        value_push(box, list, more.members->items[i]);
}

static value add_strings(sandbox *box, value a, value b)
{
    if (a.is_markup != b.is_markup) {
        value *plain = a.is_markup ? &b : &a;
        plain->text = string_escape_html(box, plain->text);
        a.is_markup = true;
    }
    a.text = string_concat(box, a.text, b.text);
    return a;
}

static value add(sandbox *box, value a, value b)
{
    if (a.kind == b.kind && a.kind == VALUE_STRING)
        return add_strings(box, a, b);
    if (a.kind == b.kind && value_in(a, KINDS_ARRAY)) {
        value both = collection_value(box, a.kind);
        push_all(box, both, a);
        push_all(box, both, b);
        return both;
    }
    if (!are_integers(box, a, "+", b))
        return float_value(value_real(a) + value_real(b));
    check_overflow(box, __builtin_add_overflow(a.integer, b.integer, &a.integer));
    return int_value(a.integer);
}

static value subtract(sandbox *box, value a, value b)
{
    if (!are_integers(box, a, "-", b))
        return float_value(value_real(a) - value_real(b));
    check_overflow(box, __builtin_sub_overflow(a.integer, b.integer, &a.integer));
    return int_value(a.integer);
}

static value repeat(sandbox *box, value unit, int64_t times)
{
    if (unit.kind == VALUE_STRING) {
        string_builder out = {0};
        for (int64_t i = 0; i < times; i++)
            string_append(box, &out, unit.text);
        unit.text = string_built(&out);
        return unit;
    }
    value list = collection_value(box, unit.kind);
    for (int64_t i = 0; i < times && unit.members->count > 0; i++)
        push_all(box, list, unit);
    return list;
}

static value multiply(sandbox *box, value a, value b)
{
    if (value_in(a, KIND(STRING) | KINDS_ARRAY) && value_in(b, KINDS_INTEGER))
        return repeat(box, a, b.integer);
    if (value_in(b, KIND(STRING) | KINDS_ARRAY) && value_in(a, KINDS_INTEGER))
        return repeat(box, b, a.integer);
    if (!are_integers(box, a, "*", b))
        return float_value(value_real(a) * value_real(b));
    check_overflow(box, __builtin_mul_overflow(a.integer, b.integer, &a.integer));
    return int_value(a.integer);
}

static bool divides_integers(sandbox *box, value a, const char *symbol, value b)
{
    bool integers = are_integers(box, a, symbol, b);
    if (value_real(b) == 0)
        REJECT(box, "division by zero");
    check_overflow(box, integers && a.integer == INT64_MIN && b.integer == -1);
    return integers;
}

static value divide(sandbox *box, value a, value b)
{
    divides_integers(box, a, "/", b);
    return float_value(value_real(a) / value_real(b));
}

/* Python rounds a quotient down, so a remainder has the divisor's sign. */
static value floor_divide(sandbox *box, value a, value b)
{
    if (divides_integers(box, a, "//", b)) {
        int64_t rest = a.integer % b.integer;
        return int_value(a.integer / b.integer - (rest != 0 && (rest < 0) != (b.integer < 0)));
    }
    double x = value_real(a), y = value_real(b), rest = fmod(x, y);
    return float_value(
        copysign(round((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0)), x / y));
}

static value modulo(sandbox *box, value a, value b)
{
    if (a.kind == VALUE_STRING) {
        collection one = {.items = &b, .count = 1};
        return jinja_percent_format(box, a.text, b.kind == VALUE_TUPLE ? *b.members : one);
    }
    if (divides_integers(box, a, "%", b)) {
        int64_t rest = a.integer % b.integer;
        return int_value(rest != 0 && (rest < 0) != (b.integer < 0) ? rest + b.integer : rest);
    }
    double y = value_real(b), rest = fmod(value_real(a), y);
    return float_value(copysign(rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest, y));
}

static value power(sandbox *box, value a, value b)
{
    if (!are_integers(box, a, "**", b) || b.integer < 0) {
        double result = pow(value_real(a), value_real(b));
        if (!isfinite(result))
            REJECT(box, "** has no finite real result");
        return float_value(result);
    }
    value result = int_value(1);
    for (int64_t i = 0; i < b.integer; i++) {
        spend_steps(box, 1);
        result = multiply(box, result, a);
    }
    return result;
}

static value concat(sandbox *box, value a, value b)
{
    return string_value(string_concat(box, value_to_string(box, a), value_to_string(box, b)));
}

/* ---- Comparisons ---- */

static bool contains(sandbox *box, value all, value item)
{
    if (all.kind == VALUE_STRING)
        return string_find(box, all.text, value_require(box, item, KIND(STRING), "in").text, 0) >=
               0;
    collection members = value_iterate(box, value_require(box, all, KINDS_ITERABLE, "in"));
    for (int64_t i = 0; i < members.count; i++)
        if (value_equal(box, members.items[i], item))
            return true;
    return false;
}

#define COMPARISON(name, holds)                                                                    \
    static value name(sandbox *box, value a, value b)                                              \
    {                                                                                              \
        return bool_value(holds);                                                                  \
    }

COMPARISON(equal, value_equal(box, a, b))
COMPARISON(unequal, !value_equal(box, a, b))
COMPARISON(less, value_less(box, a, b))
COMPARISON(greater, value_less(box, b, a))
COMPARISON(at_most, value_less(box, a, b) || value_equal(box, a, b))
COMPARISON(at_least, value_less(box, b, a) || value_equal(box, a, b))
COMPARISON(inside, contains(box, b, a))
COMPARISON(outside, !contains(box, b, a))

static const binary_operator operators[] = {
    {"==", PRECEDENCE_COMPARISON, equal},
    {"!=", PRECEDENCE_COMPARISON, unequal},
    {"<", PRECEDENCE_COMPARISON, less},
    {">", PRECEDENCE_COMPARISON, greater},
    {"<=", PRECEDENCE_COMPARISON, at_most},
    {">=", PRECEDENCE_COMPARISON, at_least},
    {"in", PRECEDENCE_COMPARISON, inside},
    {"not in", PRECEDENCE_COMPARISON, outside},
    {"+", PRECEDENCE_SUM, add},
    {"-", PRECEDENCE_SUM, subtract},
    {"~", PRECEDENCE_CONCAT, concat},
    {"*", PRECEDENCE_PRODUCT, multiply},
    {"/", PRECEDENCE_PRODUCT, divide},
    {"//", PRECEDENCE_PRODUCT, floor_divide},
    {"%", PRECEDENCE_PRODUCT, modulo},
    {"**", PRECEDENCE_POWER, power},
};

const binary_operator *jinja_operator(string symbol)
{
    for (int i = 0; i < COUNT_OF(operators); i++)
        if (string_is(symbol, operators[i].symbol))
            return &operators[i];
    return NULL;
}

value value_operate(sandbox *box, value a, const char *symbol, value b)
{
    return jinja_operator(string_of(symbol))->apply(box, a, b);
}

/* ---- Attributes, items and slices ---- */

static const value *find_member(sandbox *box, value of, value key)
{
    value_require(box, of, ~KIND(UNDEFINED), "a look-up");
    return value_in(of, KIND(DICT) | KIND(NAMESPACE)) ? dict_find(box, of, key) : NULL;
}

value value_attribute(sandbox *box, value of, string name)
{
    const builtin *method = jinja_method(of, name);
    if (method)
        return (value){.kind = VALUE_BUILTIN,
                       .builtin = {method, sandbox_copy(box, &of, sizeof of)}};
    const value *found = find_member(box, of, string_value(name));
    return found ? *found : undefined_value(name);
}

static string characters(sandbox *box, string text, int64_t first, int64_t count)
{
    string rest = string_part(text, string_offset(box, text, first), text.size);
    return string_part(rest, 0, string_offset(box, rest, count));
}

value value_item(sandbox *box, value of, value key)
{
    const value *found = find_member(box, of, key);
    if (found)
        return *found;
    if (key.kind == VALUE_STRING)
        return value_attribute(box, of, key.text);
    if (!value_in(key, KINDS_INTEGER) || !value_in(of, KINDS_INDEXED | KIND(STRING)))
        return undefined_value(string_of(""));
    int64_t length = value_length(box, of), index = key.integer + (key.integer < 0 ? length : 0);
    if (index < 0 || index >= length)
        return undefined_value(string_of(""));
    if (of.kind != VALUE_STRING)
        return of.members->items[index];
    of.text = characters(box, of.text, index, 1);
    return of;
}

static int64_t slice_bound(value bound, int64_t length, int64_t step, bool is_start)
{
    int64_t low = step > 0 ? 0 : -1, high = low + length;
    if (bound.kind == VALUE_NONE)
        return is_start == (step > 0) ? low : high;
    return max_int(low, min_int(high, bound.integer + (bound.integer < 0 ? length : 0)));
}

value value_slice(sandbox *box, value of, const value bounds[3])
{
    value_require(box, of, KINDS_INDEXED | KIND(STRING), "a slice");
    for (int i = 0; i < 3; i++)
        value_require(box, bounds[i], KINDS_INTEGER | KIND(NONE), "a slice's bound");
    int64_t length = value_length(box, of);
    int64_t step = bounds[2].kind == VALUE_NONE ? 1 : bounds[2].integer;
    if (step == 0)
        REJECT(box, "a slice's step is 0");
    step = max_int(-length - 1, min_int(length + 1, step));
    int64_t start = slice_bound(bounds[0], length, step, true);
    int64_t stop = slice_bound(bounds[1], length, step, false);
    if (of.kind == VALUE_STRING && step == 1) {
        of.text = characters(box, of.text, start, max_int(stop - start, 0));
        return of;
    }
    collection all = value_iterate(box, of);
    value part = collection_value(box, of.kind == VALUE_STRING ? VALUE_LIST : of.kind);
    for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step)
        value_push(box, part, all.items[i]);
    return of.kind == VALUE_STRING ? jinja_join(box, *part.members, string_of("")) : part;
}
