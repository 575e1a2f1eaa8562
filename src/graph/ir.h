/* The IR graph: a straight list of nodes over numbered buffers. Views are not nodes: each operand
 * carries its own layout, so they cost nothing to run. */
#ifndef AMPKIT_GRAPH_IR_H
#define AMPKIT_GRAPH_IR_H

#include "dispatch/op.h"

enum { ABSENT = -1 };

typedef struct operand {
    int32_t buffer; /* or ABSENT */
    amp_dtype dtype;
    tensor_layout layout; /* for an input buffer, the offset is relative to the input tensor's */
    bool is_number;
    bool is_last_use;
    int32_t donor; /* of an output: 1 + the input whose memory it may take, or 0 */
} operand;

typedef struct buffer_def {
    device *device;
    int64_t bytes; /* 0 for an input */
} buffer_def;

typedef enum ir_node_kind {
    IR_REMOVED,
    IR_INPUT, /* its output exists already */
    IR_TABLE, /* binds its output to `table` */
    IR_COPY,
    IR_PROGRAM, /* all of its operands have one shape */
    IR_OP,
    IR_RETURN /* its inputs are the buffers that outlast the run */
} ir_node_kind;

typedef struct ir_node {
    ir_node_kind kind;
    char name[60];
    operand *operands; /* the inputs, then the outputs */
    int32_t input_count, output_count;
    int64_t position;       /* where it was recorded */
    op_call call;           /* it owns the attributes, and has no inputs */
    const void *weight_key; /* in place of the call's `weight` */
    program *program;
    amp_tensor *table; /* retained */

    bool in_place;     /* such a node is printed, and never run from an IR graph */
    bool has_epilogue; /* a matmul whose epilogue is the next node */
    bool is_epilogue;
} ir_node;

typedef struct ir_graph {
    ir_node *nodes;
    int64_t node_count, node_capacity;
    buffer_def *buffers;
    int64_t buffer_count, buffer_capacity;
    int32_t most_operands;
} ir_graph;

/* Its number, or ABSENT if memory ran out. */
int32_t ir_graph_add_buffer(ir_graph *self, device *where, int64_t bytes);

/* Valid until the next is added. Its operands are absent. NULL if memory ran out. */
ir_node *ir_graph_add_node(ir_graph *self, ir_node_kind kind, const char *name, int32_t inputs,
                           int32_t outputs);

/* Fills in a zeroed IR graph, which must be destroyed even if this fails. */
amp_status ir_graph_copy(ir_graph *self, const ir_graph *original);

/* The first node at which two recorded IR graphs differ in anything that the passes depend on, or
 * -1. An op's attributes do not count, since each run brings its own. */
int64_t ir_graph_first_difference(const ir_graph *a, const ir_graph *b);

/* Sorts the nodes by `ranks`, keeping the order of equals, and leaves out the removed ones. */
amp_status ir_graph_sort(ir_graph *self, const int64_t *ranks);

void ir_graph_destroy(ir_graph *self);

/* Replaces its operands by absent ones. */
amp_status ir_node_resize(ir_node *self, int32_t inputs, int32_t outputs);
amp_status ir_node_set_attributes(ir_node *self, const void *attributes);
void ir_node_remove(ir_node *self);

static inline int32_t ir_node_operand_count(const ir_node *self)
{
    return self->input_count + self->output_count;
}

static inline operand *ir_node_outputs(const ir_node *self)
{
    return self->operands + self->input_count;
}

static inline int64_t operand_bytes(const operand *self)
{
    return shape_numel(&self->layout.shape) * dtype_bytes(self->dtype);
}

/* Whether it covers each element of an intermediate buffer exactly once. */
bool operand_covers_buffer(const ir_graph *owner, const operand *self);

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
