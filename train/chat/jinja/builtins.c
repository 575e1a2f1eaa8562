/* Binding arguments to a row's parameters, and the global functions. */
#include "chat/jinja/builtins.h"

#include "chat/jinja/operators.h"

#include <time.h>

const builtin *builtin_find(const builtin *table, int count, string name)
{
    for (int i = 0; i < count && name.size > 0; i++)
        if (table[i].name[0] == name.bytes[0] && string_is(name, table[i].name))
            return &table[i];
    return NULL;
}

/* The index of the parameter called `name`, or else the number of parameters. */
static int parameter_index(const builtin *row, string name)
{
    int index = 0;
    for (const char *at = row->parameters; *at; index++) {
        string parameter = {.bytes = at, .size = (int64_t)strcspn(at, " ")};
        if (string_equal(parameter, name))
            break;
        at += parameter.size + (at[parameter.size] == ' ');
    }
    return index;
}

static void bind(builtin_call *c, call_arguments arguments)
{
    const char *name = c->row->name;
    int count = parameter_index(c->row, string_of(""));
    if (arguments.positional.count > count)
        REJECT(c->box, "'%s' is given too many arguments", name);
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        c->given[i] = i < arguments.positional.count;
        c->at[i] = c->given[i] ? arguments.positional.items[i] : none_value();
    }
    for (int64_t i = 0; i < arguments.keywords.count; i++) {
        string keyword = arguments.keywords.keys[i].text;
        int index = parameter_index(c->row, keyword);
        if (index == count || c->given[index])
            REJECT(c->box, "'%s' cannot take the argument '%.*s'", name, SHOWN(keyword));
        c->given[index] = true;
        c->at[index] = arguments.keywords.items[i];
    }
    for (int i = 0; i < c->row->required; i++)
        if (!c->given[i])
            REJECT(c->box, "'%s' is given too few arguments", name);
}

value builtin_run(sandbox *box, const builtin *row, value self, call_arguments arguments)
{
    builtin_call c = {.box = box, .row = row, .self = self, .rest = arguments};
    if (row->parameters[0] != '*')
        bind(&c, arguments);
    else if (arguments.positional.count < row->required)
        REJECT(box, "'%s' is given too few arguments", row->name);
    spend_steps(box, 2);
    sandbox_enter(box);
    value result = row->run(&c);
    sandbox_leave(box);
    return result;
}

string string_parameter(const builtin_call *c, int index)
{
    return value_require(c->box, c->at[index], KIND(STRING), c->row->name).text;
}

int64_t int_parameter(const builtin_call *c, int index, int64_t if_none)
{
    if (c->at[index].kind == VALUE_NONE)
        return if_none;
    return value_require(c->box, c->at[index], KINDS_INTEGER, c->row->name).integer;
}

static value apply_sign(const builtin_call *c)
{
    value number = value_require(c->box, c->self, KINDS_NUMBER, c->row->name);
    return value_operate(c->box, number, "*", int_value(c->row->variant));
}

const builtin jinja_negative = {"-", apply_sign, "", 0, -1};
const builtin jinja_positive = {"+", apply_sign, "", 0, 1};

/* ---- Global functions ---- */

static value make_range(const builtin_call *c)
{
    enum { MAX_RANGE = 100000 }; /* as in Jinja's sandbox */
    int64_t at = c->given[1] ? int_parameter(c, 0, 0) : 0;
    int64_t stop = int_parameter(c, c->given[1] ? 1 : 0, 0), step = int_parameter(c, 2, 1);
    if (step == 0)
        REJECT(c->box, "a range's step is 0");
    value range = collection_value(c->box, VALUE_RANGE);
    while (step > 0 ? at < stop : at > stop) {
        if (range.members->count == MAX_RANGE)
            REJECT(c->box, "a range has more than %d items", MAX_RANGE);
        value_push(c->box, range, int_value(at));
        if (__builtin_add_overflow(at, step, &at))
            break;
    }
    return range;
}

static void set_all(sandbox *box, value dict, collection entries)
{
    for (int64_t i = 0; i < entries.count; i++)
        dict_set(box, dict, entries.keys[i], entries.items[i]);
}

static value make_dict(const builtin_call *c)
{
    value dict = collection_value(c->box, (value_kind)c->row->variant);
    for (int64_t i = 0; i < c->rest.positional.count; i++) {
        value other = value_require(c->box, c->rest.positional.items[i], KIND(DICT), c->row->name);
        set_all(c->box, dict, *other.members);
    }
    set_all(c->box, dict, c->rest.keywords);
    return dict;
}

static value raise_exception(const builtin_call *c)
{
    string message = value_to_string(c->box, c->at[0]);
    REJECT(c->box, "%.*s", SHOWN(message));
}

/* Directive by directive, since only those that are sure to be short and ASCII are let through. */
static value strftime_now(const builtin_call *c)
{
    string format = string_parameter(c, 0);
    struct tm now;
    localtime_r(&(time_t){time(NULL)}, &now);
    string_builder out = {0};
    for (int64_t at = 0; at < format.size; at++) {
        if (format.bytes[at] != '%' || at + 1 == format.size) {
            string_append(c->box, &out, string_part(format, at, at + 1));
            continue;
        }
        char directive[4] = {0}, text[64];
        int64_t size = format.bytes[at + 1] == '-' && at + 2 < format.size ? 3 : 2;
        memcpy(directive, format.bytes + at, (size_t)size);
        at += size - 1;
        if (!format.bytes[at] || !strchr("aAbBcCdDeFgGhHIjklmMnpRStTuUVwWxXyY%", format.bytes[at]))
            UNSUPPORTED(c->box, "strftime_now's %s is not supported", directive);
        spend_steps(c->box, 16);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        size = (int64_t)strftime(text, sizeof text, directive, &now);
#pragma GCC diagnostic pop
        string_append(c->box, &out, (string){.bytes = text, .size = size});
    }
    return string_value(string_built(&out));
}

const builtin *jinja_function(string name)
{
    static const builtin functions[] = {
        {"range", make_range, "start stop step", 1, 0},
        {"dict", make_dict, "*", 0, VALUE_DICT},
        {"namespace", make_dict, "*", 0, VALUE_NAMESPACE},
        {"raise_exception", raise_exception, "message", 1, 0},
        {"strftime_now", strftime_now, "format", 1, 0},
    };
    return builtin_find(functions, COUNT_OF(functions), name);
}
