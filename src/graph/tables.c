#include "graph/tables.h"

#include "base/memory.h"
#include "tensor/launch.h"
#include "tensor/table.h"

#include <string.h>

/* Below this size, a node would not repay the cache misses in its table. */
enum { MIN_ELEMENTS = 2 * TABLE_ENTRIES };

/* What a value is a function of: an input's number, or one of these. */
enum { OF_NOTHING = -1, OF_MORE = -2 };

typedef struct table {
    struct table *older;
    program function;
    amp_dtype domain;
    amp_tensor *values;
} table;

struct table_cache {
    object object;
    _Atomic(table *) newest;
};

/* ---- The cache ---- */

static void destroy_cache(void *handle)
{
    for (table *next = ((table_cache *)handle)->newest, *older = NULL; next; next = older) {
        older = next->older;
        amp_release(next->values);
        free(next);
    }
}

table_cache *table_cache_new(void)
{
    return object_new(sizeof(table_cache), destroy_cache);
}

/* A reference that no scope owns. */
static amp_tensor *compute_table(const program *function, amp_dtype domain, device *where)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *values = table_of(function, domain, where);
    values = values ? amp_retain(values) : NULL;
    scope_close(scope);
    return values;
}

/* Borrowed. */
static amp_tensor *table_for(table_cache *cache, const program *function, amp_dtype domain,
                             device *where)
{
    for (const table *next = cache->newest; next; next = next->older)
        if (next->domain == domain && tensor_device(next->values) == where &&
            programs_are_equal(&next->function, function))
            return next->values;
    table *added = memory_new(1, sizeof *added);
    if (!added || !(added->values = compute_table(function, domain, where))) {
        free(added);
        return NULL;
    }
    added->function = *function;
    added->domain = domain;
    while (!atomic_compare_exchange_weak(&cache->newest, &added->older, added))
        continue;
    return added->values;
}

/* ---- Which values to look up ---- */

typedef struct value_facts {
    int32_t argument;
    bool is_costly, is_looked_up;
} value_facts;

static bool is_costly(amp_opcode opcode)
{
    return opcode == AMP_OP_EXP || opcode == AMP_OP_LOG || opcode == AMP_OP_COS ||
           opcode == AMP_OP_POW || opcode == AMP_OP_TANH || opcode == AMP_OP_ERFC ||
           opcode == AMP_OP_LOG1P;
}

static value_facts facts_of(const amp_instruction *next, const value_facts *facts)
{
    value_facts result = {.argument = OF_NOTHING};
    const value_id operands[] = {next->a, next->b, next->c};
    for (int32_t i = 0; next->opcode != AMP_OP_CONSTANT && i < COUNT_OF(operands); i++) {
        const value_facts *used = &facts[operands[i]];
        if (used->argument == OF_NOTHING)
            continue;
        bool agrees = result.argument == OF_NOTHING || result.argument == used->argument;
        result.argument = agrees ? used->argument : OF_MORE;
        result.is_costly = result.is_costly || used->is_costly || is_costly(next->opcode);
    }
    return result;
}

static int32_t choose(value_facts *value)
{
    bool is_new = value->argument >= 0 && value->is_costly && !value->is_looked_up;
    value->is_looked_up = value->is_looked_up || is_new;
    return is_new;
}

/* Marks the last costly values that are still functions of one input. Returns how many. */
static int32_t choose_values(const ir_node *user, value_facts *facts)
{
    const program *p = user->program;
    int32_t chosen = 0;
    for (value_id v = 0; v < p->input_count; v++)
        facts[v] = (value_facts){.argument = dtype_is_low(user->operands[v].dtype) ? v : OF_MORE};
    for (int32_t i = 0; i < p->instruction_count; i++) {
        const amp_instruction *next = &p->instructions[i];
        facts[p->input_count + i] = facts_of(next, facts);
        if (facts[p->input_count + i].argument == OF_MORE)
            chosen += choose(&facts[next->a]) + choose(&facts[next->b]) + choose(&facts[next->c]);
    }
    for (int32_t i = 0; i < p->output_count; i++)
        chosen += choose(&facts[p->results[i]]);
    return chosen;
}

/* ---- Rewriting ---- */

enum { NOT_YET = -1 };

/* Emits what `value` needs and `values` lacks. It goes no deeper than a program is long. */
static value_id emit_needed(program *into, const program *from, value_id value, value_id *values)
{
    if (values[value] != NOT_YET)
        return values[value];
    const amp_instruction *next = &from->instructions[value - from->input_count];
    if (next->opcode == AMP_OP_CONSTANT)
        return values[value] = emit_constant(into, next->constant);
    value_id a = emit_needed(into, from, next->a, values);
    value_id b = emit_needed(into, from, next->b, values);
    return values[value] = emit(into, next->opcode, a, b, emit_needed(into, from, next->c, values));
}

static void start_values(value_id *values, const program *from)
{
    for (value_id v = 0; v < AMP_MAX_PROGRAM_VALUES; v++)
        values[v] = v < from->input_count ? v : NOT_YET;
}

/* Adds the table of `value` as a constant, and makes `entry` the operand that stands for it. */
static amp_status add_table(ir_graph *owner, table_cache *cache, const ir_node *user,
                            value_id value, int32_t argument, operand *entry)
{
    program function;
    value_id values[AMP_MAX_PROGRAM_VALUES];
    start_values(values, user->program);
    values[argument] = 0;
    program_begin(&function, 1);
    program_output(&function, emit_needed(&function, user->program, value, values));
    device *where = owner->buffers[ir_node_outputs(user)->buffer].device;
    amp_tensor *held = table_for(cache, &function, user->operands[argument].dtype, where);
    *entry = (operand){held ? ir_graph_add_buffer(owner, where, 0) : ABSENT, AMP_FLOAT32,
                       .layout.shape = ir_node_outputs(user)->layout.shape};
    ir_node *constant =
        entry->buffer != ABSENT ? ir_graph_add_node(owner, IR_TABLE, "table", 0, 1) : NULL;
    if (!constant)
        return error_last();
    constant->table = amp_retain(held);
    constant->operands[0] = (operand){entry->buffer, AMP_FLOAT32, .layout = held->layout};
    return AMP_OK;
}

static amp_status rewrite(ir_graph *owner, table_cache *cache, int64_t index,
                          const value_facts *facts, int32_t tables)
{
    ir_node before = owner->nodes[index]; /* adding nodes moves it, but not what it points to */
    const program *old = before.program;
    program p;
    operand operands[2 * AMP_MAX_PROGRAM_OPERANDS];
    value_id values[AMP_MAX_PROGRAM_VALUES], inputs = old->input_count;
    memcpy(operands, before.operands, (size_t)inputs * sizeof(operand));
    start_values(values, old);
    program_begin(&p, inputs + tables);
    for (value_id v = old->input_count; v < old->input_count + old->instruction_count; v++) {
        if (!facts[v].is_looked_up)
            continue;
        TRY(add_table(owner, cache, &before, v, facts[v].argument, &operands[inputs]));
        values[v] = emit_binary(&p, AMP_OP_LOOKUP, facts[v].argument, inputs++);
    }
    for (int32_t i = 0; i < old->output_count; i++) {
        program_output(&p, emit_needed(&p, old, old->results[i], values));
        operands[inputs + i] = ir_node_outputs(&before)[i];
    }
    ir_node *user = &owner->nodes[index];
    TRY(ir_node_resize(user, inputs, p.output_count));
    memcpy(user->operands, operands, (size_t)ir_node_operand_count(user) * sizeof(operand));
    *user->program = p;
    return AMP_OK;
}

static bool may_gain(const ir_graph *owner, const ir_node *user)
{
    return user->kind == IR_PROGRAM && user->call.compute == AMP_FLOAT32 &&
           !program_depends_on_position(user->program) &&
           shape_numel(&ir_node_outputs(user)->layout.shape) >= MIN_ELEMENTS &&
           device_has(owner->buffers[ir_node_outputs(user)->buffer].device, AMP_BACKEND_LOOKUP);
}

amp_status ir_graph_use_tables(ir_graph *self, table_cache *cache)
{
    for (int64_t i = 0; i < self->node_count; i++) {
        const ir_node *user = &self->nodes[i];
        value_facts facts[AMP_MAX_PROGRAM_VALUES];
        int32_t tables = may_gain(self, user) ? choose_values(user, facts) : 0;
        if (tables > 0 && user->input_count + tables <= AMP_MAX_PROGRAM_OPERANDS &&
            user->input_count + tables + user->program->instruction_count <= AMP_MAX_PROGRAM_VALUES)
            TRY(rewrite(self, cache, i, facts, tables));
    }
    return AMP_OK;
}
