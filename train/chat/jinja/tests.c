/* What may follow `is`. */
#include "chat/jinja/builtins.h"
#include "chat/jinja/operators.h"

static value is_of_kind(const builtin_call *c)
{
    return bool_value(value_in(c->self, c->row->variant));
}

static value is_bool(const builtin_call *c)
{
    return bool_value(c->self.kind == VALUE_BOOL && c->self.integer == c->row->variant);
}

static value has_remainder(const builtin_call *c)
{
    value remainder = value_operate(c->box, c->self, "%", c->given[0] ? c->at[0] : int_value(2));
    return bool_value(value_equal(c->box, remainder, int_value(c->row->variant)));
}

static value is_same(const builtin_call *c)
{
    value other = c->at[0];
    if (!value_in(other, KIND(NONE) | KIND(BOOL)))
        UNSUPPORTED(c->box, "'sameas' is supported only with none, true and false");
    return bool_value(c->self.kind == other.kind && value_equal(c->box, c->self, other));
}

enum { EQ, NE, LT, LE, GT, GE, IN };

static value compares(const builtin_call *c)
{
    static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">=", "in"};
    return value_operate(c->box, c->self, symbols[c->row->variant], c->at[0]);
}

static const builtin tests[] = {
    {"defined", is_of_kind, "", 0, ~KIND(UNDEFINED)},
    {"undefined", is_of_kind, "", 0, KIND(UNDEFINED)},
    {"none", is_of_kind, "", 0, KIND(NONE)},
    {"boolean", is_of_kind, "", 0, KIND(BOOL)},
    {"integer", is_of_kind, "", 0, KIND(INT)},
    {"float", is_of_kind, "", 0, KIND(FLOAT)},
    {"number", is_of_kind, "", 0, KINDS_NUMBER},
    {"string", is_of_kind, "", 0, KIND(STRING)},
    {"mapping", is_of_kind, "", 0, KIND(DICT)},
    {"iterable", is_of_kind, "", 0, KINDS_ITERABLE},
    {"sequence", is_of_kind, "", 0, KINDS_ITERABLE & ~(KIND(VIEW) | KIND(GENERATOR))},
    {"callable", is_of_kind, "", 0, KIND(MACRO) | KIND(BUILTIN) | KIND(LOOP) | KIND(UNDEFINED)},
    {"true", is_bool, "", 0, 1},
    {"false", is_bool, "", 0, 0},
    {"odd", has_remainder, "", 0, 1},
    {"even", has_remainder, "", 0, 0},
    {"divisibleby", has_remainder, "num", 1, 0},
    {"sameas", is_same, "other", 1, 0},
    {"==", compares, "b", 1, EQ},
    {"eq", compares, "b", 1, EQ},
    {"equalto", compares, "b", 1, EQ},
    {"!=", compares, "b", 1, NE},
    {"ne", compares, "b", 1, NE},
    {"<", compares, "b", 1, LT},
    {"lt", compares, "b", 1, LT},
    {"lessthan", compares, "b", 1, LT},
    {"<=", compares, "b", 1, LE},
    {"le", compares, "b", 1, LE},
    {">", compares, "b", 1, GT},
    {"gt", compares, "b", 1, GT},
    {"greaterthan", compares, "b", 1, GT},
    {">=", compares, "b", 1, GE},
    {"ge", compares, "b", 1, GE},
    {"in", compares, "seq", 1, IN},
};

const builtin *jinja_test(sandbox *box, string name)
{
    const builtin *row = builtin_find(tests, COUNT_OF(tests), name);
    if (!row)
        UNSUPPORTED(box, "the test '%.*s' is not supported", SHOWN(name));
    return row;
}
