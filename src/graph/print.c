/* A trace as text, and for Graphviz. Values are numbered as they appear, so traces that do the same
 * print the same. */
#include "graph/print.h"

#include "base/memory.h"
#include "base/pointer_map.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct label {
    int32_t number; /* from 1; 0 until it has one */
    int32_t box;    /* the node that made it, as Graphviz knows it */
    bool is_from_forward;
    const operand *made;
} label;

typedef struct printer {
    bool draws, is_in_backward;
    char *text;
    size_t room, length;
    const timeline *forward;
    int32_t value_count, box_count, captured_count;

    pointer_map by_storage_id; /* the values of the subgraphs so far */
    label *known;
    int64_t known_count, known_capacity;
} printer;

/* One subgraph. */
typedef struct part {
    const uint64_t *storage_ids;
    label *labels; /* one for each buffer */
} part;

PRINTF_LIKE(2) static void put(printer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool fits = self->length < self->room;
    self->length += (size_t)vsnprintf(fits ? self->text + self->length : NULL,
                                      fits ? self->room - self->length : 0, format, arguments);
    va_end(arguments);
}

/* Users' text, which stays text between Graphviz's quotes. */
static void put_name(printer *self, const char *name)
{
    for (; *name; name++) {
        if (self->draws && (*name == '"' || *name == '\\'))
            put(self, "\\%c", *name);
        else if (self->draws && *name == '&')
            put(self, "&amp;");
        else
            put(self, "%c", (unsigned char)*name < ' ' ? ' ' : *name);
    }
}

static void put_form(printer *self, const operand *value)
{
    put(self, "%s%s", amp_dtype_name(value->dtype), SHAPE_TEXT(&value->layout.shape));
}

static void put_title(printer *self, const part *in, const ir_node *next)
{
    if (next->kind != IR_INPUT) {
        put(self, "%s%s", next->name, next->in_place ? " in place" : "");
        return;
    }
    int32_t argument = 0;
    while (argument < self->forward->argument_count &&
           self->forward->argument_ids[argument] != in->storage_ids[next->operands->buffer])
        argument++;
    if (argument < self->forward->argument_count)
        put(self, "input %d", argument);
    else
        put(self, "captured %d", self->captured_count++);
}

/* ---- Text ---- */

static bool is_broadcast(const operand *value)
{
    return layout_overlaps_itself(&value->layout);
}

static void put_operand(printer *self, const part *in, const ir_node *user, const operand *value)
{
    if (value->buffer == ABSENT || !in->labels[value->buffer].number) {
        put(self, value->buffer == ABSENT ? "none" : "number");
        return;
    }
    const label *name = &in->labels[value->buffer];
    put(self, "%%%d", name->number);
    if (!layouts_agree(&value->layout, &name->made->layout) &&
        !(user->kind == IR_PROGRAM && is_broadcast(value)))
        put(self, ".view%s", SHAPE_TEXT(&value->layout.shape));
}

static void put_line(printer *self, const part *in, const ir_node *next)
{
    put(self, "  ");
    for (int32_t i = 0; i < next->output_count; i++) {
        put(self, "%s%%%d: ", i ? ", " : "", in->labels[ir_node_outputs(next)[i].buffer].number);
        put_form(self, &ir_node_outputs(next)[i]);
    }
    put(self, "%s", next->output_count ? " = " : "");
    put_title(self, in, next);
    for (int32_t i = 0; i < next->input_count; i++) {
        put(self, "%s", i ? ", " : "(");
        put_operand(self, in, next, &next->operands[i]);
    }
    put(self, "%s%s\n", next->input_count ? ")" : "", next->is_epilogue ? " in the product" : "");
}

/* ---- Graphviz ---- */

static const char *colour_of(amp_dtype dtype)
{
    static const char *const colours[] = {[AMP_FLOAT32] = "#a9cdf0",
                                          [AMP_BFLOAT16] = "#fbc17c",
                                          [AMP_FLOAT16] = "#a8dda0",
                                          [AMP_FLOAT64] = "#cdbbe8"};
    if ((int32_t)dtype < COUNT_OF(colours) && colours[dtype])
        return colours[dtype];
    return dtype_is_storage_only(dtype) ? "#f5a3a3" : "#e2e2e2";
}

static void put_box(printer *self, const part *in, const ir_node *next)
{
    put(self, "    n%d [label=\"%s", self->box_count, next->is_epilogue ? "in the product: " : "");
    put_title(self, in, next);
    for (int32_t i = 0; i < next->output_count; i++) {
        put(self, "\\n");
        put_form(self, &ir_node_outputs(next)[i]);
    }
    put(self, "\", fillcolor=\"%s\"%s];\n",
        next->output_count ? colour_of(ir_node_outputs(next)->dtype) : "white",
        next->kind == IR_COPY ? ", shape=ellipse" : "");
}

/* Outside the cluster, since Graphviz would otherwise pull both ends into it. */
static void put_arrows(printer *self, const part *in, const ir_node *next)
{
    for (int32_t i = 0; i < next->input_count + next->in_place; i++) {
        const label *from =
            next->operands[i].buffer >= 0 ? &in->labels[next->operands[i].buffer] : NULL;
        if (from && from->number)
            put(self, "  n%d -> n%d%s;\n", from->box, self->box_count,
                from->is_from_forward && self->is_in_backward
                    ? " [style=dashed, color=gray55, constraint=false]"
                    : "");
    }
}

static void put_dot_node(printer *self, const part *in, const ir_node *next)
{
    self->box_count++;
    put(self, "  subgraph cluster_%d {\n", self->is_in_backward);
    put_box(self, in, next);
    put(self, "  }\n");
    put_arrows(self, in, next);
}

/* ---- Both ---- */

static const void *as_key(uint64_t storage_id)
{
    return (const void *)(uintptr_t)storage_id; /* NOLINT(performance-no-int-to-ptr) */
}

static void put_node(printer *self, const part *in, const ir_node *next)
{
    const operand *outputs = ir_node_outputs(next), *end = outputs + next->output_count;
    if (next->kind == IR_RETURN || (next->kind == IR_INPUT && outputs->is_number))
        return;
    /* An earlier subgraph may have shown an input, or a cast that came from autocast's cache. */
    bool may_be_old = next->kind == IR_INPUT || (next->kind == IR_COPY && !next->in_place);
    int64_t met = may_be_old ? pointer_map_find(&self->by_storage_id,
                                                as_key(in->storage_ids[outputs->buffer]))
                             : -1;
    if (met >= 0) {
        in->labels[outputs->buffer] = self->known[met];
        return;
    }
    for (const operand *made = outputs; made < end; made++)
        if (!next->in_place)
            in->labels[made->buffer] = (label){.number = ++self->value_count,
                                               .is_from_forward = !self->is_in_backward,
                                               .made = made};
    (self->draws ? put_dot_node : put_line)(self, in, next);
    for (const operand *made = outputs; made < end; made++)
        in->labels[made->buffer].box = self->box_count;
}

static amp_status remember(printer *self, uint64_t storage_id, label name)
{
    int64_t index = pointer_map_find(&self->by_storage_id, as_key(storage_id));
    if (index < 0) {
        TRY(RESERVE(self->known, self->known_capacity, self->known_count + 1));
        TRY(pointer_map_add(&self->by_storage_id, as_key(storage_id), index = self->known_count++));
    }
    self->known[index] = name;
    return AMP_OK;
}

static amp_status put_subgraph(printer *self, const timeline_entry *entry)
{
    const ir_graph *graph = &entry->part->prepared;
    part in = {entry->storage_ids, memory_new((size_t)graph->buffer_count, sizeof(label))};
    if (!in.labels)
        return AMP_ERR_MEMORY;
    for (int64_t i = 0; i < graph->node_count; i++)
        put_node(self, &in, &graph->nodes[i]);
    amp_status status = AMP_OK;
    for (int64_t i = 0; i < entry->part->key.buffer_count && status == AMP_OK; i++)
        if (in.labels[i].number)
            status = remember(self, in.storage_ids[i], in.labels[i]);
    free(in.labels);
    return status;
}

static amp_status put_pass(printer *self, const timeline *pass)
{
    self->is_in_backward = pass != self->forward;
    const char *title = self->is_in_backward ? "backward" : "forward";
    if (self->draws)
        put(self, "  subgraph cluster_%d { label=\"%s\"; color=gray70; }\n", self->is_in_backward,
            title);
    else
        put(self, "%s:\n", title);
    for (int64_t i = 0; i < pass->count; i++)
        TRY(put_subgraph(self, &pass->entries[i]));
    return AMP_OK;
}

/* Of its backwards, the last that was needed. */
static amp_status put_passes(printer *self, const trace *whole)
{
    int32_t count = whole->backwards.count;
    const timeline *backward = count > 0 ? whole->backwards.items[count - 1] : NULL;
    self->forward = backward ? backward->forward : whole->forward;
    amp_status status = put_pass(self, self->forward);
    if (status == AMP_OK && backward)
        status = put_pass(self, backward);
    pointer_map_clear(&self->by_storage_id);
    free(self->known);
    return status;
}

int64_t trace_print(const trace *self, const char *name, amp_graph_format format, char *text,
                    size_t room)
{
    printer out = {.draws = format == AMP_GRAPH_DOT, .room = room};
    out.text = text;
    put(&out, "%s",
        out.draws ? "strict digraph {\n  labelloc=t; fontname=Helvetica; label=\"" : "graph ");
    put_name(&out, name);
    if (self->break_reason[0]) {
        put(&out, " has a graph break: ");
        put_name(&out, self->break_reason);
    }
    put(&out, "%s\n",
        out.draws ? "\";\n  node [shape=box, style=filled, fontname=Helvetica, fontsize=11];" : "");
    if (put_passes(&out, self) != AMP_OK)
        return -1;
    put(&out, "%s", out.draws ? "}\n" : "");
    return (int64_t)out.length;
}
