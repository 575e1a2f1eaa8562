/* Python's operators, attributes, items and slices, as Jinja's sandbox gives them. */
#ifndef AMPKIT_TRAIN_CHAT_JINJA_OPERATORS_H
#define AMPKIT_TRAIN_CHAT_JINJA_OPERATORS_H

#include "chat/jinja/value.h"

enum {
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_CONCAT,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_POWER
};

typedef struct binary_operator {
    const char *symbol;
    int precedence;
    value (*apply)(sandbox *box, value a, value b);
} binary_operator;

/* NULL if there is none. */
const binary_operator *jinja_operator(string symbol);

value value_operate(sandbox *box, value a, const char *symbol, value b);

/* `of.name` prefers a method to an item, and `of[key]` an item to a method. */
value value_attribute(sandbox *box, value of, string name);
value value_item(sandbox *box, value of, value key);

/* `bounds` are the start, the stop and the step, each of which may be none. */
value value_slice(sandbox *box, value of, const value bounds[3]);

#endif
