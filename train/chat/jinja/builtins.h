/* Filters, tests, methods and global functions. Each is a row of a table. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_BUILTINS_H
#define AMPKIT_TRAIN_CHAT_JINJA_BUILTINS_H

#include "chat/jinja/value.h"

/* The arguments as they were written. `keywords.keys` are strings. */
typedef struct call_arguments {
    collection positional, keywords;
} call_arguments;

enum { MAX_PARAMETERS = 4 };

typedef struct builtin_call {
    sandbox *box;
    const struct builtin *row;
    value self;               /* a filter's or a test's input, or a method's object */
    value at[MAX_PARAMETERS]; /* in the order of the row's parameters; none if left out */
    bool given[MAX_PARAMETERS];
    call_arguments rest; /* for a row whose parameters are "*" */
} builtin_call;

typedef struct builtin {
    const char *name;
    value (*run)(const builtin_call *c);
    const char *parameters; /* their names, between spaces; or "*" for any */
    int required;           /* how many of them must be given */
    int variant;            /* tells apart the rows that share a function */
} builtin;

value builtin_run(sandbox *box, const builtin *row, value self, call_arguments arguments);

/* NULL if the table lacks the name. */
const builtin *builtin_find(const builtin *table, int count, string name);

/* A parameter's value, which must be of that type. */
string string_parameter(const builtin_call *c, int index);
int64_t int_parameter(const builtin_call *c, int index, int64_t if_none);

/* The first two refuse an unknown name, and the others give NULL. */
const builtin *jinja_filter(sandbox *box, string name);
const builtin *jinja_test(sandbox *box, string name);
const builtin *jinja_method(value of, string name);
const builtin *jinja_function(string name);

/* The unary operators. */
extern const builtin jinja_negative, jinja_positive;

/* ---- What filters and operators share with the methods of strings ---- */

value jinja_strip(const builtin_call *c);
value jinja_change_case(const builtin_call *c);
value jinja_replace(const builtin_call *c);
value jinja_join(sandbox *box, collection items, string separator);
value jinja_split_lines(sandbox *box, string text, bool keep_ends);
value jinja_percent_format(sandbox *box, string format, collection items);

#endif
