#include "chat/jinja/value.h"

value collection_value(sandbox *box, value_kind kind)
{
    return (value){.kind = kind, .members = NEW(box, collection, 0)};
}

value pair_value(sandbox *box, value first, value second)
{
    value pair = collection_value(box, VALUE_TUPLE);
    value_push(box, pair, first);
    value_push(box, pair, second);
    return pair;
}

void value_push(sandbox *box, value list, value item)
{
    collection *all = list.members;
    spend_steps(box, 1);
    if (all->count == all->capacity) {
        all->capacity = max_int(2, 2 * all->count);
        all->items = sandbox_grow(box, all->items, all->count, all->capacity, sizeof item);
        if (value_in(list, KIND(DICT) | KIND(NAMESPACE)))
            all->keys = sandbox_grow(box, all->keys, all->count, all->capacity, sizeof item);
    }
    all->items[all->count++] = item;
}

value *dict_find(sandbox *box, value dict, value key)
{
    const collection *all = dict.members;
    spend_steps(box, all->count / 8);
    for (int64_t i = 0; i < all->count; i++) {
        const value *other = &all->keys[i];
        if (key.kind == VALUE_STRING &&
            (other->kind != VALUE_STRING || other->text.size != key.text.size))
            continue;
        if (value_equal(box, *other, key))
            return &all->items[i];
    }
    return NULL;
}

void dict_add(sandbox *box, value dict, value key, value item)
{
    value_push(box, dict, item);
    dict.members->keys[dict.members->count - 1] = key;
}

void dict_set(sandbox *box, value dict, value key, value item)
{
    value *slot = dict_find(box, dict, key);
    if (slot)
        *slot = item;
    else
        dict_add(box, dict, key, item);
}

value dict_pairs(sandbox *box, value dict, value_kind kind)
{
    value pairs = collection_value(box, kind);
    for (int64_t i = 0; i < dict.members->count; i++)
        value_push(box, pairs, pair_value(box, dict.members->keys[i], dict.members->items[i]));
    return pairs;
}

static collection characters_of(sandbox *box, string text)
{
    value list = collection_value(box, VALUE_LIST);
    for (int64_t at = 0, end = 0; at < text.size; at = end) {
        string_next(text, &end);
        value_push(box, list, string_value(string_part(text, at, end)));
    }
    return *list.members;
}

collection value_iterate(sandbox *box, value v)
{
    value_require(box, v, KINDS_ITERABLE, "a loop");
    if (v.kind == VALUE_UNDEFINED)
        return (collection){0};
    if (v.kind == VALUE_STRING)
        return characters_of(box, v.text);
    collection all = {.items = v.kind == VALUE_DICT ? v.members->keys : v.members->items,
                      .count = v.members->count};
    spend_steps(box, all.count / 8);
    if (v.kind == VALUE_GENERATOR)
        v.members->count = 0;
    return all;
}

/* A merge sort of indices. qsort is not stable, and an error could not jump out of it. */
static void sort_indices(sandbox *box, int64_t *order, int64_t *spare, int64_t count,
                         const value *keys, bool reverse)
{
    if (count < 2)
        return;
    int64_t half = count / 2;
    sort_indices(box, order, spare, half, keys, reverse);
    sort_indices(box, order + half, spare, count - half, keys, reverse);
    memcpy(spare, order, (size_t)half * sizeof *order);
    for (int64_t left = 0, right = half, out = 0; left < half; out++) {
        bool overtakes =
            right < count && (reverse ? value_less(box, keys[spare[left]], keys[order[right]])
                                      : value_less(box, keys[order[right]], keys[spare[left]]));
        order[out] = overtakes ? order[right++] : spare[left++];
    }
}

value value_sort(sandbox *box, collection items, const value *keys, bool reverse)
{
    int64_t *order = sandbox_allocate(box, 2 * items.count, sizeof *order);
    for (int64_t i = 0; i < items.count; i++)
        order[i] = i;
    sort_indices(box, order, order + items.count, items.count, keys, reverse);
    value sorted = collection_value(box, VALUE_LIST);
    for (int64_t i = 0; i < items.count; i++)
        value_push(box, sorted, items.items[order[i]]);
    return sorted;
}

const char *value_kind_name(value v)
{
    static const char *const names[] = {
        [VALUE_UNDEFINED] = "an undefined value",
        [VALUE_NONE] = "none",
        [VALUE_BOOL] = "a boolean",
        [VALUE_INT] = "an integer",
        [VALUE_FLOAT] = "a float",
        [VALUE_STRING] = "a string",
        [VALUE_LIST] = "a list",
        [VALUE_TUPLE] = "a tuple",
        [VALUE_RANGE] = "a range",
        [VALUE_VIEW] = "a dict's view",
        [VALUE_GENERATOR] = "a generator",
        [VALUE_DICT] = "a dict",
        [VALUE_NAMESPACE] = "a namespace",
        [VALUE_LOOP] = "a loop",
        [VALUE_MACRO] = "a macro",
        [VALUE_BUILTIN] = "a function",
    };
    return names[v.kind];
}

value value_require(sandbox *box, value v, int kinds, const char *user)
{
    if (value_in(v, kinds))
        return v;
    if (v.kind == VALUE_UNDEFINED && v.text.size > 0)
        REJECT(box, "'%.*s' is undefined", SHOWN(v.text));
    REJECT(box, "%s cannot take %s", user, value_kind_name(v));
}

bool value_is_true(value v)
{
    if (value_in(v, KINDS_NUMBER))
        return value_real(v) != 0;
    if (value_in(v, KINDS_SIZED))
        return v.members->count > 0;
    return v.kind == VALUE_STRING ? v.text.size > 0 : !value_in(v, KINDS_ABSENT);
}

double value_real(value number)
{
    return number.kind == VALUE_FLOAT ? number.real : (double)number.integer;
}

int64_t value_length(sandbox *box, value v)
{
    if (v.kind == VALUE_UNDEFINED)
        return 0;
    if (v.kind == VALUE_STRING)
        return string_length(box, v.text);
    return value_require(box, v, KINDS_SIZED, "length").members->count;
}

static bool members_equal(sandbox *box, value a, value b)
{
    bool equal = a.members->count == b.members->count;
    sandbox_enter(box);
    for (int64_t i = 0; equal && i < a.members->count; i++) {
        const value *other =
            a.kind == VALUE_DICT ? dict_find(box, b, a.members->keys[i]) : &b.members->items[i];
        equal = other && value_equal(box, a.members->items[i], *other);
    }
    sandbox_leave(box);
    return equal;
}

bool value_equal(sandbox *box, value a, value b)
{
    spend_bytes(box, a.kind == VALUE_STRING && b.kind == VALUE_STRING
                         ? min_int(a.text.size, b.text.size)
                         : 0);
    if (value_in(a, KINDS_INTEGER) && value_in(b, KINDS_INTEGER))
        return a.integer == b.integer;
    if (value_in(a, KINDS_NUMBER) && value_in(b, KINDS_NUMBER))
        return value_real(a) == value_real(b);
    if (a.kind != b.kind || value_in(a, KINDS_ABSENT))
        return a.kind == b.kind;
    if (a.kind == VALUE_STRING)
        return string_equal(a.text, b.text);
    if (!value_in(a, KINDS_INDEXED | KIND(DICT)))
        UNSUPPORTED(box, "comparing %s is not supported", value_kind_name(a));
    return a.members == b.members || members_equal(box, a, b);
}

static bool members_less(sandbox *box, const collection *a, const collection *b)
{
    int64_t i = 0, shared = min_int(a->count, b->count);
    while (i < shared && value_equal(box, a->items[i], b->items[i]))
        i++;
    sandbox_enter(box);
    bool less = i < shared ? value_less(box, a->items[i], b->items[i]) : a->count < b->count;
    sandbox_leave(box);
    return less;
}

bool value_less(sandbox *box, value a, value b)
{
    spend_steps(box, 1);
    if (value_in(a, KINDS_INTEGER) && value_in(b, KINDS_INTEGER))
        return a.integer < b.integer;
    if (value_in(a, KINDS_NUMBER) && value_in(b, KINDS_NUMBER))
        return value_real(a) < value_real(b);
    if (a.kind != b.kind || !value_in(a, KIND(STRING) | KINDS_ARRAY))
        REJECT(box, "%s and %s have no order", value_kind_name(a), value_kind_name(b));
    if (a.kind != VALUE_STRING)
        return members_less(box, a.members, b.members);
    int64_t shared = min_int(a.text.size, b.text.size);
    spend_bytes(box, shared);
    int order = memcmp(a.text.bytes, b.text.bytes, (size_t)shared);
    return order ? order < 0 : a.text.size < b.text.size;
}
