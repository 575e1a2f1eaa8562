/* Writes down what a thread does, as a routine. It holds on to none of the tensors that are made
 * meanwhile, so a traced call needs no more memory than an eager one. */
#ifndef AMPKIT_GRAPH_TRACER_H
#define AMPKIT_GRAPH_TRACER_H

#include "base/pointer_map.h"
#include "dispatch/observer.h"
#include "graph/trace.h"

typedef enum buffer_origin { FROM_INPUT, FROM_CONSTANT, FROM_STEP } buffer_origin;

typedef struct traced_buffer {
    buffer_origin origin;
    int32_t input;
    int32_t root; /* the oldest buffer that is the same memory: a user's function may return that */
    int64_t base; /* the offset of the tensor that gave it */
    int64_t last_write;    /* the last step that changed it in place, or -1 */
    int64_t constant_step; /* -1 until a constant is used */
    uint64_t version;      /* a constant's, when it was */
    bool is_call_input;    /* of the call that is running */
    bool may_outlive;      /* a checkpoint or a user's function may rightly keep it */
} traced_buffer;

typedef struct known_tensor {
    const amp_tensor *handle; /* NULL once it is destroyed */
    const storage *memory;
    int32_t buffer;
    bool is_users; /* it was handed to the traced code, which may keep it */
} known_tensor;

typedef struct traced_input {
    amp_tensor *tensor;   /* borrowed; NULL if it is absent */
    amp_tensor *original; /* the argument that it stands in for, or NULL */
    const node *producer;
    int32_t output, port;
} traced_input;

/* What lies between two of: the start, a user's function, the edge of a checkpoint, and the end. */
typedef struct section {
    int64_t first_step, save_step, first_node, end_node;
    int32_t first_draw, end_draw;
    int32_t call_step; /* the one that follows it, or ABSENT */
    bool in_checkpoint;
} section;

typedef struct tracer {
    op_observer observer;
    routine *steps;
    trace *trace; /* NULL in a rehearsal of a backward */
    const capture_options *options;
    amp_status status; /* once it is not AMP_OK, nothing more is written down */
    uint64_t latest_old_storage;
    int32_t op_depth, call_depth, checkpoint_depth;

    pointer_map by_handle;
    known_tensor *tensors;
    int64_t tensor_count, tensor_capacity;
    traced_buffer *buffers;
    int64_t buffer_capacity;
    traced_input *inputs;
    int64_t input_count, input_capacity;

    int64_t op_count;
    const char *last_op;
    uint64_t state_versions; /* summed, when the op started */
    bool has_unused_draw;
    random_stretch last_draw;
    pointer_map guarded_states;

    pointer_map by_node;
    struct known_node *known_nodes;
    int64_t known_node_count, known_node_capacity;
    traced_node *nodes;
    int64_t node_count, node_capacity;
    section *sections;
    int64_t section_count, section_capacity;
} tracer;

/* ---- tracer.c: the tensors that it knows ---- */

/* This thread's, or NULL. */
tracer *tracer_current(void);

/* Starts watching the thread. With `into` NULL, ops are only rehearsed. */
void tracer_begin(tracer *self, routine *steps, trace *into);

/* Stops watching. AMP_ERR_UNSUPPORTED means an obstacle, and AMP_ERR_CALLBACK that an op or a
 * user's function failed, which the traced code may have survived. */
amp_status tracer_end(tracer *self);
void tracer_destroy(tracer *self);

/* Gives up, because the traced code does something, as in "it reads a value". */
amp_status tracer_refuse(tracer *self, const char *obstacle);

/* Gives up unless `succeeded`, which is false only when memory has run out. Returns it. */
static inline bool tracer_check(tracer *self, bool succeeded)
{
    if (!succeeded && self->status == AMP_OK)
        self->status = AMP_ERR_MEMORY;
    return succeeded;
}

/* Whether it is still writing down, and the thread is in no op and no user's function. */
static inline bool tracer_is_listening(const tracer *self)
{
    return self->status == AMP_OK && self->op_depth == 0 && self->call_depth == 0;
}

static inline int64_t tracer_last_write(const tracer *self, int32_t buffer)
{
    return self->buffers[self->buffers[buffer].root].last_write;
}

/* `tensor` may be NULL or amp_none(). */
void tracer_add_input(tracer *self, amp_tensor *tensor);

/* NULL if it has not met the tensor. */
known_tensor *tracer_find(const tracer *self, const amp_tensor *tensor);
void tracer_know(tracer *self, const amp_tensor *tensor, int32_t buffer);

/* The operand for a new buffer of `bytes`, which `tensor` shows. */
operand tracer_new_buffer(tracer *self, const amp_tensor *tensor, buffer_origin origin,
                          int64_t bytes);

/* The operand that shows what `tensor` does. It may add a step, to bring in a constant or a
 * captured tensor. Absent after giving up. */
operand tracer_operand(tracer *self, const amp_tensor *tensor);

/* The same, but never a literal. */
operand tracer_buffer_operand(tracer *self, const amp_tensor *tensor);

/* That for one that may be written to, now or later. */
operand tracer_writable_operand(tracer *self, const amp_tensor *tensor);

/* NULL after giving up. */
step *tracer_add_step(tracer *self, step_kind kind, const char *name, const operand *operands,
                      int32_t inputs, int32_t outputs);

/* Adds the step that hands `tensors` over. They may be NULL. */
step *tracer_hand_over(tracer *self, step_kind kind, const char *name, amp_tensor *const *tensors,
                       int32_t count, int32_t outputs);

static inline void tracer_return(tracer *self, amp_tensor *const *tensors, int32_t count)
{
    tracer_hand_over(self, STEP_RETURN, "return", tensors, count, 0);
}

/* Inside a user's function: refuses a tensor of the trace's that it was not given. */
void tracer_check_hidden_use(tracer *self, const amp_tensor *tensor);

/* ---- trace_ops.c and trace_events.c: what it hears ---- */

op_observer tracer_observer(void);
extern const witness tracer_witness;

/* Refuses a draw that no op has used. */
void tracer_check_draws(tracer *self);

/* ---- trace_tape.c: the autograd nodes ---- */

/* Writes down a new node. `saved` has an operand for each slot; NULL if it has no slots. */
traced_node *tracer_add_node(tracer *self, const node *made, const operand *saved);

/* Gives a node's results ports, without writing it down. Returns the first. */
int32_t tracer_know_node(tracer *self, const node *made);
bool tracer_knows_node(const tracer *self, const node *made);

/* Allocated; NULL after giving up. */
handover *tracer_describe(tracer *self, amp_tensor *const *tensors, int32_t count);

void tracer_start_section(tracer *self);
void tracer_end_section(tracer *self);

/* ---- trace_stages.c and trace_recompute.c ---- */

/* Turns the sections of a finished trace into its stages. */
void tracer_build_stages(tracer *self);

/* Has a section of a checkpoint save only what it starts from. `into` makes the rest again. */
amp_status tracer_recompute(tracer *self, const section *part, routine *into);

#endif
