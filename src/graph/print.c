/* A trace as text, and for Graphviz. Values are numbered as they appear, so traces that do the same
 * print the same. */
#include "graph/print.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct label {
    int32_t number; /* from 1; 0 until it has one */
    int32_t box;    /* the step that made it, as Graphviz knows it */
    bool is_from_forward;
    const operand *made;
} label;

typedef struct printer {
    bool draws;
    char *text;
    size_t room, length;
    int32_t value_count, box_count, part_count;
} printer;

/* One routine. Its first inputs may be the operands of a step of another. */
typedef struct part {
    const char *title;
    const routine *steps;
    label *labels;
    const struct part *source;
    const step *giver;
    int32_t argument_count; /* of a forward */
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

static void put_title(printer *self, const part *in, const step *next)
{
    if (next->kind == STEP_INPUT && in->source) {
        put(self, "gradient %d", next->number - in->giver->input_count);
    } else if (next->kind == STEP_INPUT) {
        bool is_argument = next->number < in->argument_count;
        put(self, is_argument ? "input %d" : "captured %d",
            is_argument ? next->number : next->number - in->argument_count);
    } else {
        put(self, "%s", next->kind == STEP_CALL ? "call " : "");
        put_name(self, next->name);
        put(self, "%s", next->in_place ? " in place" : "");
    }
}

/* ---- Text ---- */

static bool is_broadcast(const operand *value)
{
    return layout_overlaps_itself(&value->layout);
}

static void put_operand(printer *self, const part *in, const step *user, const operand *value)
{
    if (value->buffer < 0) {
        put(self, value->buffer == LITERAL ? "%g" : "none", value->literal);
        return;
    }
    const label *name = &in->labels[value->buffer];
    put(self, "%%%d", name->number);
    if (!layouts_agree(&value->layout, &name->made->layout) &&
        !(user->kind == STEP_PROGRAM && is_broadcast(value)))
        put(self, ".view%s", SHAPE_TEXT(&value->layout.shape));
}

static void put_line(printer *self, const part *in, const step *next)
{
    put(self, "  ");
    for (int32_t i = 0; i < next->output_count; i++) {
        put(self, "%s%%%d: ", i ? ", " : "", in->labels[step_outputs(next)[i].buffer].number);
        put_form(self, &step_outputs(next)[i]);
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
    switch (dtype) {
    case AMP_FLOAT32: return "#a9cdf0";
    case AMP_BFLOAT16: return "#fbc17c";
    case AMP_FLOAT16: return "#a8dda0";
    case AMP_FLOAT64: return "#cdbbe8";
    default: return dtype_is_float8(dtype) ? "#f5a3a3" : "#e2e2e2";
    }
}

static void put_box(printer *self, const part *in, const step *next)
{
    put(self, "    n%d [label=\"%s", self->box_count, next->is_epilogue ? "in the product: " : "");
    put_title(self, in, next);
    for (int32_t i = 0; i < next->output_count; i++) {
        put(self, "\\n");
        put_form(self, &step_outputs(next)[i]);
    }
    put(self, "\", fillcolor=\"%s\"%s];\n",
        next->output_count ? colour_of(step_outputs(next)->dtype) : "white",
        next->kind == STEP_COPY ? ", shape=ellipse" : "");
}

/* Outside the cluster, since Graphviz would otherwise pull both ends into it. */
static void put_arrows(printer *self, const part *in, const step *next)
{
    for (int32_t i = 0; i < next->input_count + next->in_place; i++) {
        const label *from =
            next->operands[i].buffer >= 0 ? &in->labels[next->operands[i].buffer] : NULL;
        if (from)
            put(self, "  n%d -> n%d%s;\n", from->box, self->box_count,
                from->is_from_forward ? " [style=dashed, color=gray55, constraint=false]" : "");
    }
}

static void put_node(printer *self, const part *in, const step *next)
{
    self->box_count++;
    put(self, "  subgraph cluster_%d {\n", self->part_count);
    put_box(self, in, next);
    put(self, "  }\n");
    put_arrows(self, in, next);
}

/* ---- Both ---- */

static void put_step(printer *self, const part *in, const step *next)
{
    if (next->kind == STEP_INPUT && in->source && next->number < in->giver->input_count) {
        label *name = &in->labels[next->operands->buffer];
        *name = in->source->labels[in->giver->operands[next->number].buffer];
        name->is_from_forward = true;
        return;
    }
    for (const operand *made = step_outputs(next); made < step_outputs(next) + next->output_count;
         made++)
        if (!in->labels[made->buffer].number)
            in->labels[made->buffer] = (label){.number = ++self->value_count, .made = made};
    if (!self->draws) {
        put_line(self, in, next);
    } else if (next->kind != STEP_SAVE && next->kind != STEP_DRAW) {
        put_node(self, in, next);
        for (int32_t i = 0; i < next->output_count; i++)
            in->labels[step_outputs(next)[i].buffer].box = self->box_count;
    }
}

/* The caller frees the labels. */
static amp_status put_part(printer *self, part *in)
{
    if (!(in->labels = memory_new((size_t)in->steps->buffer_count, sizeof(label))))
        return AMP_ERR_MEMORY;
    self->part_count++;
    if (self->draws)
        put(self, "  subgraph cluster_%d { label=\"%s\"; color=gray70; }\n", self->part_count,
            in->title);
    else
        put(self, "%s:\n", in->title);
    for (int64_t i = 0; i < in->steps->step_count; i++)
        put_step(self, in, &in->steps->steps[i]);
    return AMP_OK;
}

/* Of its routines, the last that was needed. */
static amp_status put_backward(printer *self, const stage *which, const part *forward,
                               const step *save)
{
    part again = {"checkpoint", &which->recompute, .source = forward, .giver = save};
    part backward = {"backward", &which->backwards[which->backward_count - 1].steps,
                     .source = forward, .giver = save};
    amp_status status = AMP_OK;
    if (again.steps->step_count > 0) {
        status = put_part(self, &again);
        backward.source = &again;
        backward.giver = &again.steps->steps[again.steps->step_count - 1];
    }
    if (status == AMP_OK && backward.steps->step_count > 0)
        status = put_part(self, &backward);
    free(again.labels);
    free(backward.labels);
    return status;
}

static amp_status put_parts(printer *self, const trace *whole)
{
    part forward = {"forward", &whole->forward, .argument_count = whole->guards.argument_count};
    amp_status status = put_part(self, &forward);
    for (int64_t i = whole->forward.step_count - 1; i >= 0 && status == AMP_OK; i--) {
        const step *save = &whole->forward.steps[i];
        if (save->kind == STEP_SAVE)
            status = put_backward(self, whole->stages[save->number], &forward, save);
    }
    free(forward.labels);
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
    if (self->obstacle[0]) {
        put(&out, " runs eagerly: ");
        put_name(&out, self->obstacle);
    }
    put(&out, "%s\n",
        out.draws ? "\";\n  node [shape=box, style=filled, fontname=Helvetica, fontsize=11];" : "");
    if (!self->obstacle[0] && put_parts(&out, self) != AMP_OK)
        return -1;
    put(&out, "%s", out.draws ? "}\n" : "");
    return (int64_t)out.length;
}
