/* Running the engine over a copy of a stage's tape. */
#include "base/memory.h"
#include "engine/sweep.h"
#include "graph/stage.h"

#include <ampkit/autograd.h>

#include <string.h>

typedef struct rebuilt_tape {
    const stage *stage;
    const tape_run *run;
    node **nodes; /* numbered as the stage's edges number them */
} rebuilt_tape;

/* A node with edges to those made so far. With `seeds`, only where those are not NULL. */
static node *link_node(const rebuilt_tape *self, const traced_node *like, amp_tensor *const *seeds)
{
    edge *edges = memory_new((size_t)like->input_count, sizeof *edges);
    if (!edges)
        return NULL;
    for (int32_t i = 0; i < like->input_count; i++) {
        edges[i] = like->edges[i].form;
        if (like->edges[i].port != NO_PORT && (!seeds || seeds[i]))
            edges[i].producer = self->nodes[like->edges[i].port];
    }
    node *made =
        node_from_edges(like->name, edges, like->input_count, like->sizes, like->attributes);
    free(edges);
    if (made) {
        made->backward = like->backward;
        made->matmul = like->matmul;
    }
    return made;
}

static amp_status fill_node(const tape_run *run, const traced_node *like, node *made)
{
    if (like->stretch)
        *(random_stretch *)((char *)made->attributes + like->stretch - 1) =
            run->draws ? run->draws[like->draw] : (random_stretch){.seed = (uint64_t)like->draw};
    amp_scope scope = amp_scope_begin();
    for (int32_t i = 0; i < like->sizes.saved; i++) {
        const operand *value = &like->slots[i].value;
        made->slots[i].role = like->slots[i].role;
        const amp_tensor *tensor =
            value->buffer >= 0 ? run->saved[value->buffer] : frame_tensor(NULL, value);
        if (tensor && !amp_is_none(tensor))
            saved_keep(&made->slots[i].saved, tensor);
    }
    return scope_close(scope);
}

static amp_status rebuild(const rebuilt_tape *self)
{
    const stage *from = self->stage;
    const edge *upstream = self->run->upstream;
    node **next = self->nodes;
    for (int32_t i = 0; i < from->input_count; i++, next++) {
        if (!(*next = node_from_edges("input", upstream ? &upstream[i] : NULL, upstream != NULL,
                                      (node_sizes){.outputs = 1}, NULL)))
            return error_last();
        (*next)->backward = pass_grad_through;
    }
    for (int32_t i = 0; i < from->node_count; i++, next++) {
        if (!(*next = link_node(self, &from->nodes[i], NULL)))
            return error_last();
        TRY(fill_node(self->run, &from->nodes[i], *next));
    }
    return AMP_OK;
}

/* The engine starts from one gradient, so a last node hands out the several that a stage gets. */
static void hand_out_seeds(const backward_call *call)
{
    amp_tensor *const *seeds = *(amp_tensor *const *const *)call->attributes;
    memcpy((void *)call->grads, (const void *)seeds,
           (size_t)call->node->input_count * sizeof(amp_tensor *));
}

static amp_status sweep_from(const rebuilt_tape *self, backward_plan *plan, node *root,
                             amp_tensor **grads)
{
    amp_tensor *const *any_seed = self->run->seeds;
    while (!*any_seed)
        any_seed++;
    edge start = {.producer = root,
                  .dtype = (*any_seed)->dtype,
                  .device = tensor_device(*any_seed),
                  .shape = *tensor_shape_of(*any_seed)};
    TRY(plan_build(plan, &start));
    for (int32_t i = 0; i < self->stage->input_count; i++) {
        stop *target = plan_stop_at(plan, self->nodes[i]);
        if (target)
            target->is_target = self->run->wanted[i];
    }
    TRY(sweep(plan, &start, *any_seed, (sweep_options){.retain_graph = amp_is_grad_enabled()}));
    for (int32_t i = 0; i < self->stage->input_count; i++) {
        const stop *target = plan_stop_at(plan, self->nodes[i]);
        grads[i] = target ? scope_adopt(amp_retain(plan->grads[target->first_grad])) : NULL;
    }
    return error_stuck();
}

amp_status stage_run_tape(const stage *self, const tape_run *run, amp_tensor **grads)
{
    rebuilt_tape tape = {
        self, run,
        (node **)memory_new((size_t)self->input_count + (size_t)self->node_count, sizeof(node *))};
    node *root = NULL;
    if (tape.nodes && error_stuck() == AMP_OK && rebuild(&tape) == AMP_OK)
        root =
            link_node(&tape,
                      &(traced_node){.name = "graph",
                                     .backward = hand_out_seeds,
                                     .sizes = {.outputs = 1, .attribute_bytes = sizeof run->seeds},
                                     .input_count = self->output_count,
                                     .edges = self->outputs,
                                     .attributes = (void *)&run->seeds},
                      run->seeds);
    for (int32_t i = 0; i < self->saved_count; i++)
        amp_release(run->saved[i]);
    backward_plan plan = {0};
    if (root)
        sweep_from(&tape, &plan, root, grads);
    plan_destroy(&plan);
    free((void *)tape.nodes);
    return error_stuck();
}
