/* A stage is a stretch of a trace that a replay records as one autograd node. A user's function
 * or the edge of a checkpoint ends one, so most traces are a single stage.
 *
 * It keeps the tape that the trace recorded, without the tensors. Running the engine over that
 * tape on hollow tensors derives the backward routine, so gradients come from the same ops, in the
 * same order, as eager ones. Running it on real tensors serves whatever a routine cannot. */
#ifndef AMPKIT_GRAPH_STAGE_H
#define AMPKIT_GRAPH_STAGE_H

#include "graph/frame.h"
#include "graph/guards.h"
#include "graph/tables.h"

/* A port is a place that gradients flow to: an input, or one result of a node. */
enum { NO_PORT = -1 };

typedef struct traced_edge {
    edge form; /* with no target */
    int32_t
        port; /* the trace's; in a stage, the number of a node: one for each input, then its own */
} traced_edge;

typedef struct traced_slot {
    operand value; /* in a stage, its buffer is the number of a saved value */
    int32_t role;
} traced_slot;

typedef struct traced_node {
    const char *name;
    backward_function backward;
    amp_matmul_mode matmul;
    node_sizes sizes;
    int32_t input_count;
    traced_edge *edges; /* one allocation with the next two */
    traced_slot *slots;
    void *attributes;
    size_t stretch; /* the place in them of draw `draw`, or 0 */
    int32_t draw;

    int32_t first_port;
    int64_t next_step; /* the first step after it */
    bool is_live;
} traced_node;

/* Gradients come in forms that the trace cannot know, so there is a routine for each. */
typedef struct backward_routine {
    tensor_form *seeds; /* one for each of the stage's outputs */
    bool *wanted;       /* one for each of its inputs */
    routine steps;      /* from the saved values and then the seeds; empty if it could not be had */
} backward_routine;

enum { MAX_BACKWARD_ROUTINES = 8 };

typedef struct stage {
    object object;
    table_shelf *tables; /* retained; NULL if it is not optimised */
    traced_node *nodes;
    int32_t node_count;
    traced_edge *inputs; /* with the trace's ports */
    int32_t input_count;
    traced_edge *outputs;  /* with its own nodes */
    int32_t *output_ports; /* the trace's */
    int32_t output_count;
    int32_t first_draw, draw_count;

    tensor_form *saved;
    int32_t saved_count;
    /* In a checkpoint, what makes the saved values from those that the node keeps. Else empty. */
    routine recompute;

    backward_routine backwards[MAX_BACKWARD_ROUTINES];
    _Atomic int32_t backward_count;
    atomic_bool is_deriving;
} stage;

/* Where a port leads in one replay. Borrowed. */
typedef struct port_target {
    node *producer;
    amp_tensor *leaf;
    int32_t output;
} port_target;

/* A reference that no scope owns. */
stage *stage_new(void);

/* Makes the node for a replay that has reached `save`, and has its outputs' ports lead there. */
amp_status stage_record(stage *self, const frame *run, const step *save, port_target *ports);

/* Derives the routine for dense gradients of all outputs, so that there is a backward to show. */
amp_status stage_derive_usual(stage *self);

/* ---- In stage_tape.c. These need an open scope. ---- */

typedef struct tape_run {
    amp_tensor *const *saved;
    amp_tensor *const *seeds; /* NULL for an output that got no gradient */
    const bool *wanted;
    const random_stretch *draws; /* NULL: each draw's seed is its number */
    const edge *upstream; /* the inputs' real edges, if the gradients are to have a history */
} tape_run;

/* Builds the tape, takes over the references in `saved`, and runs the engine on it. Gives the scope
 * each input's gradient, or NULL. */
amp_status stage_run_tape(const stage *self, const tape_run *run, amp_tensor **grads);

#endif
