/* The Python values that a template works on. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_VALUE_H
#define AMPKIT_TRAIN_CHAT_JINJA_VALUE_H

#include "chat/jinja/text.h"

typedef enum value_kind {
    VALUE_UNDEFINED,
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_TUPLE,
    VALUE_RANGE,
    VALUE_VIEW,      /* what a dict's keys(), values() and items() give */
    VALUE_GENERATOR, /* what `map` and `select` give: always true, with no length, and read once */
    VALUE_DICT,
    VALUE_NAMESPACE,
    VALUE_LOOP,
    VALUE_MACRO,
    VALUE_BUILTIN
} value_kind;

/* Sets of kinds. */
#define KIND(name) (1 << VALUE_##name)
enum {
    KINDS_INTEGER = KIND(BOOL) | KIND(INT),
    KINDS_NUMBER = KINDS_INTEGER | KIND(FLOAT),
    KINDS_ARRAY = KIND(LIST) | KIND(TUPLE),
    KINDS_INDEXED = KINDS_ARRAY | KIND(RANGE),
    KINDS_SIZED = KINDS_INDEXED | KIND(VIEW) | KIND(DICT),
    KINDS_ITERABLE = KINDS_SIZED | KIND(GENERATOR) | KIND(STRING) | KIND(UNDEFINED),
    KINDS_ABSENT = KIND(UNDEFINED) | KIND(NONE)
};

typedef struct value value;

typedef struct collection {
    value *items;
    value *keys; /* of a dict or a namespace, in the order of insertion */
    int64_t count, capacity;
    int32_t turn;      /* of a dict that is a message: its index plus 1. Otherwise 0. */
    bool is_untrained; /* of such a dict: {% generation %} does not count in its turn */
} collection;

struct value {
    value_kind kind;
    bool is_markup; /* a string that went through `safe`, which escapes what is added to it */
    union {
        int64_t integer; /* also of a bool */
        double real;
        string text; /* of an undefined value: the name that was looked up */
        collection *members;
        struct loop_state *loop;
        struct {
            const struct node *definition;
            struct frame *closure;
        } macro;
        struct {
            const struct builtin *row;
            const value *self; /* NULL for a global function */
        } builtin;
    };
};

static inline bool value_in(value v, int kinds)
{
    return (kinds >> v.kind) & 1;
}

static inline value undefined_value(string name)
{
    return (value){.kind = VALUE_UNDEFINED, .text = name};
}

static inline value none_value(void)
{
    return (value){.kind = VALUE_NONE};
}

static inline value bool_value(bool truth)
{
    return (value){.kind = VALUE_BOOL, .integer = truth};
}

static inline value int_value(int64_t integer)
{
    return (value){.kind = VALUE_INT, .integer = integer};
}

static inline value float_value(double real)
{
    return (value){.kind = VALUE_FLOAT, .real = real};
}

static inline value string_value(string text)
{
    return (value){.kind = VALUE_STRING, .text = text};
}

/* ---- Collections ---- */

value collection_value(sandbox *box, value_kind kind);
value pair_value(sandbox *box, value first, value second);
void value_push(sandbox *box, value list, value item);

/* NULL if there is no such key. */
value *dict_find(sandbox *box, value dict, value key);
void dict_set(sandbox *box, value dict, value key, value item);

/* For a key that is known to be new. */
void dict_add(sandbox *box, value dict, value key, value item);

/* The (key, value) tuples, as a collection of `kind`. */
value dict_pairs(sandbox *box, value dict, value_kind kind);

/* What a loop over `v` visits. It uses a generator up. */
collection value_iterate(sandbox *box, value v);

/* A list of `items` in the stable order of their `keys`. */
value value_sort(sandbox *box, collection items, const value *keys, bool reverse);

/* ---- Properties ---- */

const char *value_kind_name(value v);

/* Fails, saying that `user` cannot take `v`, unless that is of one of the `kinds`. */
value value_require(sandbox *box, value v, int kinds, const char *user);

bool value_is_true(value v);
double value_real(value number);
int64_t value_length(sandbox *box, value v);
bool value_equal(sandbox *box, value a, value b);
bool value_less(sandbox *box, value a, value b);

/* ---- Printing (print.c) ---- */

/* Python's str(). */
string value_to_string(sandbox *box, value v);

typedef struct json_style {
    bool ensure_ascii, sort_keys;
    const string *indent; /* NULL for one line */
    string comma, colon;
} json_style;

/* Python's json.dumps(). */
string value_to_json(sandbox *box, value v, const json_style *style);

#endif
