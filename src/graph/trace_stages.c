/* Cutting a trace's tape into stages. */
#include "base/integer.h"
#include "base/memory.h"
#include "graph/tracer.h"

enum { NEVER = -1, AT_RETURN = INT32_MAX };

/* Times count sections twice: a section's own nodes, and then the call after it. */
typedef struct port_facts {
    int32_t last_use;
    int32_t now;  /* the port that stands for it by now */
    edge form;    /* known for all that are used */
    int32_t time; /* of the last section that had it, in which the next two hold */
    int32_t node, uses;
} port_facts;

typedef struct cutter {
    tracer *tracer;
    trace *trace;
    port_facts *ports;
} cutter;

/* ---- What backward can reach ---- */

static void note_use(const cutter *self, int32_t port, int32_t time, edge form)
{
    if (port == NO_PORT)
        return;
    self->ports[port].last_use = (int32_t)max_int(self->ports[port].last_use, time);
    self->ports[port].form = form;
}

static void note_handovers(const cutter *self, const step *giver, const handover *list,
                           int32_t time)
{
    for (int32_t i = 0; i < giver->input_count; i++) {
        const operand *given = &giver->operands[i];
        if (list[i].port != NO_PORT && !(time == AT_RETURN && list[i].input != ABSENT))
            note_use(self, list[i].port, time,
                     (edge){.dtype = given->dtype,
                            .device = self->trace->forward.buffers[given->buffer].device,
                            .shape = given->layout.shape});
    }
}

static void find_live_nodes(const cutter *self, const section *part, int32_t time)
{
    for (int64_t n = part->end_node - 1; n >= part->first_node; n--) {
        traced_node *next = &self->tracer->nodes[n];
        for (int32_t i = 0; i < next->sizes.outputs; i++)
            next->is_live = next->is_live || self->ports[next->first_port + i].last_use != NEVER;
        for (int32_t i = 0; next->is_live && i < next->input_count; i++)
            note_use(self, next->edges[i].port, time, next->edges[i].form);
    }
}

static void find_uses(const cutter *self)
{
    const routine *forward = &self->trace->forward;
    note_handovers(self, &forward->steps[forward->step_count - 1], self->trace->outputs, AT_RETURN);
    for (int32_t s = (int32_t)self->tracer->section_count - 1; s >= 0; s--) {
        const section *part = &self->tracer->sections[s];
        if (part->call_step != ABSENT) {
            const step *call = &forward->steps[part->call_step];
            note_handovers(self, call, self->trace->calls[call->number].inputs, 2 * s + 1);
        }
        find_live_nodes(self, part, 2 * s);
    }
}

/* ---- One stage ---- */

/* Takes the section's live nodes, with room for as many ports as they could have. */
static amp_status take_nodes(const cutter *self, const section *part, stage *into)
{
    size_t ports = 0, slots = 0;
    if (!(into->nodes =
              memory_new((size_t)(part->end_node - part->first_node), sizeof(traced_node))))
        return AMP_ERR_MEMORY;
    for (int64_t n = part->first_node; n < part->end_node; n++) {
        traced_node *next = &self->tracer->nodes[n];
        if (!next->is_live)
            continue;
        next->draw -= part->first_draw;
        ports += (size_t)next->input_count + (size_t)next->sizes.outputs;
        slots += (size_t)next->sizes.saved;
        into->nodes[into->node_count++] = *next;
        next->edges = NULL;
    }
    into->inputs = memory_new(ports, sizeof *into->inputs);
    into->outputs = memory_new(ports, sizeof *into->outputs);
    into->output_ports = memory_new(ports, sizeof *into->output_ports);
    into->saved = memory_new(slots, sizeof *into->saved);
    return into->inputs && into->outputs && into->output_ports && into->saved ? AMP_OK
                                                                              : AMP_ERR_MEMORY;
}

static void add_output(stage *into, const port_facts *facts, int32_t port)
{
    into->outputs[into->output_count] = (traced_edge){facts->form, facts->node};
    into->output_ports[into->output_count++] = port;
}

static void find_inputs(const cutter *self, stage *into, int32_t time)
{
    const traced_node *end = into->nodes + into->node_count;
    for (const traced_node *next = into->nodes; next < end; next++)
        for (int32_t i = 0; i < next->sizes.outputs; i++)
            self->ports[next->first_port + i].time = time;
    for (const traced_node *next = into->nodes; next < end; next++) {
        for (int32_t i = 0; i < next->input_count; i++) {
            int32_t port = next->edges[i].port;
            if (port == NO_PORT)
                continue;
            port_facts *facts = &self->ports[port];
            if (facts->time != time) {
                *facts = (port_facts){facts->last_use,   facts->now, facts->form, time,
                                      into->input_count, 0};
                facts->form.output = 0;
                into->inputs[into->input_count++] = (traced_edge){facts->form, port};
            }
            facts->uses++;
        }
    }
}

/* Eager backward adds an input's gradients one by one, latest first. To do the same, a stage that
 * has several for an input takes the later stages' too, through an output that is that input. */
static void pass_inputs_through(const cutter *self, stage *into, int32_t time)
{
    for (int32_t i = 0; i < into->input_count; i++) {
        port_facts *facts = &self->ports[into->inputs[i].port];
        into->inputs[i].port = facts->now;
        if (facts->uses > 1 && facts->last_use > time)
            add_output(into, facts, facts->now = self->trace->port_count++);
    }
}

static void connect_nodes(const cutter *self, stage *into, int32_t time)
{
    for (int32_t n = 0; n < into->node_count; n++) {
        const traced_node *next = &into->nodes[n];
        for (traced_edge *link = next->edges; link < next->edges + next->input_count; link++) {
            if (link->port == NO_PORT)
                continue;
            link->form.output = self->ports[link->port].form.output;
            link->port = self->ports[link->port].node;
        }
        for (int32_t i = 0; i < next->sizes.outputs; i++) {
            port_facts *facts = &self->ports[next->first_port + i];
            facts->node = into->input_count + n;
            facts->form.output = i;
            if (facts->last_use > time)
                add_output(into, facts, next->first_port + i);
        }
    }
}

static void add_saved(const cutter *self, stage *into, operand *saved, operand *value)
{
    int32_t index = 0;
    while (index < into->saved_count &&
           !(operands_are_same(&saved[index], value) && saved[index].is_number == value->is_number))
        index++;
    if (index == into->saved_count) {
        saved[into->saved_count++] = *value;
        into->saved[index] =
            (tensor_form){self->trace->forward.buffers[value->buffer].device, value->layout,
                          value->dtype, .is_number = value->is_number};
        into->saved[index].layout.offset = 0;
    }
    value->buffer = index;
}

/* Lists the values that the nodes saved as the inputs of `save`. */
static amp_status list_saved(const cutter *self, stage *into, step *save)
{
    int32_t slots = 0;
    for (int32_t n = 0; n < into->node_count; n++)
        slots += into->nodes[n].sizes.saved;
    TRY(step_resize(save, slots, 0));
    for (const traced_node *next = into->nodes; next < into->nodes + into->node_count; next++) {
        for (int32_t i = 0; i < next->sizes.saved; i++) {
            operand *value = &next->slots[i].value;
            if (value->buffer < 0)
                continue;
            if (tracer_last_write(self->tracer, value->buffer) >= next->next_step)
                tracer_refuse(self->tracer, "it changes in place a tensor that backward needs");
            add_saved(self, into, save->operands, value);
        }
    }
    save->input_count = into->saved_count;
    return AMP_OK;
}

static bool has_live_node(const cutter *self, const section *part)
{
    for (int64_t n = part->first_node; n < part->end_node; n++)
        if (self->tracer->nodes[n].is_live)
            return true;
    return false;
}

static amp_status add_stage(const cutter *self, const section *part, int32_t time)
{
    trace *owner = self->trace;
    step *save = &owner->forward.steps[part->save_step];
    if (!has_live_node(self, part)) {
        step_remove(save);
        return AMP_OK;
    }
    TRY(memory_reserve((void *)&owner->stages, &owner->stage_capacity, owner->stage_count + 1,
                       sizeof(stage *)));
    stage *added = owner->stages[owner->stage_count] = stage_new();
    if (!added)
        return AMP_ERR_MEMORY;
    save->number = (int32_t)owner->stage_count++;
    added->first_draw = part->first_draw;
    added->draw_count = part->end_draw - part->first_draw;
    TRY(take_nodes(self, part, added));
    find_inputs(self, added, time);
    pass_inputs_through(self, added, time);
    connect_nodes(self, added, time);
    TRY(list_saved(self, added, save));
    return part->in_checkpoint ? tracer_recompute(self->tracer, part, &added->recompute) : AMP_OK;
}

/* ---- All of them ---- */

static void rename_ports(const cutter *self, handover *list, int32_t count, bool is_return)
{
    for (handover *next = list; next < list + count; next++) {
        if (next->port == NO_PORT || (is_return && next->input != ABSENT))
            continue;
        if (self->ports[next->port].now != next->port)
            next->input = ABSENT;
        next->port = self->ports[next->port].now;
    }
}

static amp_status cut(const cutter *self)
{
    const routine *forward = &self->trace->forward;
    for (int32_t i = 0; i < self->trace->port_count; i++)
        self->ports[i] = (port_facts){.last_use = NEVER, .now = i, .time = NEVER};
    find_uses(self);
    for (int32_t s = 0; s < self->tracer->section_count; s++) {
        const section *part = &self->tracer->sections[s];
        TRY(add_stage(self, part, 2 * s));
        if (part->call_step == ABSENT)
            continue;
        const step *call = &forward->steps[part->call_step];
        rename_ports(self, self->trace->calls[call->number].inputs, call->input_count, false);
    }
    rename_ports(self, self->trace->outputs, forward->steps[forward->step_count - 1].input_count,
                 true);
    return AMP_OK;
}

void tracer_build_stages(tracer *self)
{
    cutter work = {self, self->trace,
                   memory_new((size_t)self->trace->port_count, sizeof(port_facts))};
    tracer_check(self, work.ports && cut(&work) == AMP_OK);
    free(work.ports);
}
