/* A routine is a straight list of steps over numbered buffers. Views are not steps: each operand
 * carries its own layout, so they cost nothing to run. */
#ifndef AMPKIT_GRAPH_ROUTINE_H
#define AMPKIT_GRAPH_ROUTINE_H

#include "dispatch/op.h"

enum { ABSENT = -1 };

typedef struct operand {
    int32_t buffer; /* or ABSENT */
    amp_dtype dtype;
    tensor_layout layout; /* in memory that is given, the offset counts from the given tensor's */
    bool is_number;
    bool is_last_use;
    int32_t donor; /* of an output: 1 + the input whose memory it may take, or 0 */
} operand;

typedef struct buffer_def {
    device *device;
    int64_t bytes; /* 0 if it is given */
} buffer_def;

typedef enum step_kind {
    STEP_REMOVED,
    STEP_INPUT, /* its output exists already */
    STEP_TABLE, /* binds its output to `table` */
    STEP_COPY,
    STEP_PROGRAM, /* all of its operands have one shape */
    STEP_OP,
    STEP_RETURN /* its inputs are the buffers that outlast the run */
} step_kind;

typedef struct step {
    step_kind kind;
    char name[60];
    operand *operands; /* the inputs, then the outputs */
    int32_t input_count, output_count;
    int64_t position;       /* where it was recorded */
    op_call call;           /* it owns the attributes, and has no inputs */
    const void *weight_key; /* in place of the call's `weight` */
    program *program;
    amp_tensor *table; /* retained */

    bool in_place;     /* such a step is printed, and never run from a routine */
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

/* Fills in a zeroed routine, which must be destroyed even if this fails. */
amp_status routine_copy(routine *self, const routine *original);

/* The first step at which two recorded routines differ in anything that the passes depend on, or
 * -1. An op's attributes do not count, since each run brings its own. */
int64_t routine_first_difference(const routine *a, const routine *b);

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

bool programs_are_equal(const program *a, const program *b);

/* Whether it has an opcode that passes cannot move to another shape, or do not know. */
bool program_depends_on_position(const program *p);

/* Appends the instructions of `part`, whose inputs are the first entries of `values`, and notes
 * there what each of its other values has become. */
void program_append(program *self, const program *part, value_id values[AMP_MAX_PROGRAM_VALUES]);

#endif
