/* A routine is a straight list of steps over numbered buffers. Views are not steps: each operand
 * carries its own layout, so a replay pays nothing for them. */
#ifndef AMPKIT_GRAPH_ROUTINE_H
#define AMPKIT_GRAPH_ROUTINE_H

#include "dispatch/op.h"

enum { ABSENT = -1, LITERAL = -2 };

typedef struct operand {
    int32_t buffer; /* or ABSENT, or LITERAL */
    amp_dtype dtype;
    tensor_layout layout; /* in memory that is given, the offset counts from the given tensor's */
    double literal;
    bool is_number;
    bool is_last_use;
    int32_t donor; /* of an output: 1 + the input whose memory it may take, or 0 */
} operand;

typedef struct buffer_def {
    device *device;
    int64_t bytes; /* 0 if it is given: an input, or the result of a user's function */
} buffer_def;

typedef enum step_kind {
    STEP_REMOVED,
    STEP_INPUT,    /* binds its output to the routine's input `number` */
    STEP_CONSTANT, /* binds it to the tensor `held` */
    STEP_DRAW,     /* takes `words` from the generator `held`, as draw `number` */
    STEP_COPY,
    STEP_PROGRAM, /* all of its operands have one shape */
    STEP_OP,      /* after the op's own inputs come those of its state; it uses draw `number` */

    /* Whoever runs the routine does these. */
    STEP_SAVE, /* ends stage `number`, whose backward keeps the inputs */
    STEP_CALL, /* user's function `number` */
    STEP_RETURN
} step_kind;

typedef struct step {
    step_kind kind;
    char name[60];
    operand *operands; /* the inputs, then the outputs */
    int32_t input_count, output_count;
    int32_t number;
    int64_t words;
    void *held;
    op_call call; /* it owns the attributes, and has no inputs */
    program *program;

    bool in_place;     /* its output exists already */
    bool writes_state; /* an op's */
    bool is_private;   /* a constant that may be changed, and so is copied for each run */
    bool is_cached;    /* autocast's cast of input `number`, a weight */
    bool has_epilogue; /* a product that runs the program after it, which */
    bool is_epilogue;
} step;

typedef struct routine {
    step *steps;
    int64_t step_count, step_capacity;
    buffer_def *buffers;
    int64_t buffer_count, buffer_capacity;
    int32_t most_operands;
} routine;

/* Its number, or ABSENT if memory ran out. */
int32_t routine_add_buffer(routine *self, device *where, int64_t bytes);

/* Valid until the next is added. Its operands are absent. NULL if memory ran out. */
step *routine_add_step(routine *self, step_kind kind, const char *name, int32_t inputs,
                       int32_t outputs);

/* Adds a copy of a step from another routine, whose buffers the caller renumbers. */
step *routine_add_copy(routine *self, const step *original);

/* Sorts the steps by `ranks`, keeping the order of equals, and leaves out the removed ones. */
amp_status routine_sort(routine *self, const int64_t *ranks);

void routine_destroy(routine *self);

/* Replaces its operands by absent ones. */
amp_status step_resize(step *self, int32_t inputs, int32_t outputs);
amp_status step_set_attributes(step *self, const void *attributes);
void step_remove(step *self);

static inline int32_t step_operand_count(const step *self)
{
    return self->input_count + self->output_count;
}

static inline operand *step_outputs(const step *self)
{
    return self->operands + self->input_count;
}

/* Whether it may write to memory that earlier steps used. */
static inline bool step_changes_memory(const step *self)
{
    return self->in_place || self->writes_state || self->kind == STEP_CALL;
}

static inline int64_t operand_bytes(const operand *self)
{
    return shape_numel(&self->layout.shape) * dtype_bytes(self->dtype);
}

/* Whether it shows each element of a buffer that the routine makes, once. */
bool operand_covers_buffer(const routine *owner, const operand *self);

/* The same shape, and the same strides where those matter. */
bool layouts_agree(const tensor_layout *a, const tensor_layout *b);

/* Whether each position of one is the same value as that position of the other. */
bool operands_are_same(const operand *a, const operand *b);

/* Whether it has an opcode that passes cannot move to another shape, or do not know. */
bool program_depends_on_position(const program *p);

/* Appends the instructions of `part`, whose inputs are the first entries of `values`, and notes
 * there what each of its other values has become. */
void program_append(program *self, const program *part, value_id values[AMP_MAX_PROGRAM_VALUES]);

#endif
