/* The autograd graph: one node for each op that was recorded. */
#ifndef AMPKIT_TAPE_NODE_H
#define AMPKIT_TAPE_NODE_H

#include "tape/saved.h"

typedef struct node node;

/* Where an input's gradient goes, and the form it must take there. The engine sums it to this
 * shape and converts it, so no op undoes broadcasting, promotion or autocast itself. */
typedef struct edge {
    node *producer;   /* retained; or */
    amp_tensor *leaf; /* retained; with neither, no gradient is wanted */
    int32_t output;   /* which of the producer's results */
    amp_dtype dtype;
    device *device;
    bool column_major; /* a gradient is cheapest to keep if it is so too */
    tensor_shape shape;
} edge;

/* What a node's backward gets. It runs in a scope of its own, with autocast off. */
typedef struct backward_call {
    const node *node;
    const void *attributes;
    amp_matmul_mode matmul;
    const edge *edges;               /* one per input */
    amp_tensor *const *inputs;       /* as the op saw them; NULL unless saved */
    amp_tensor *const *outputs;      /* likewise */
    amp_tensor *const *grad_outputs; /* NULL for one that got no gradient */
    amp_tensor **grads;              /* to fill in for each edge that wants one */
    /* For each edge NULL, or the leaf's gradient so far, contiguous. Backward may add to that in
     * place, and then leaves the edge's own NULL. */
    amp_tensor *const *sums;
    bool is_last; /* what the node saved is freed afterwards */
} backward_call;

/* Reports failure by recording an error, which sticks in its scope. */
typedef void (*backward_function)(const backward_call *call);

typedef struct saved_slot {
    saved_tensor saved;
    int32_t role; /* input i, or output i after the inputs; -1 if no gradient can flow through it */
} saved_slot;

/* The start of what the nodes of one compiled call share. */
typedef struct node_group {
    object object;
    /* Calls `run_nodes`, which runs the backward of as many of them as are due in a row. */
    amp_status (*run_backward)(struct node_group *self, amp_status (*run_nodes)(void *nodes),
                               void *nodes);
} node_group;

struct node {
    object object;
    const char *name;
    backward_function backward; /* NULL: it has no derivative */
    uint64_t sequence;          /* later than that of every node that it depends on */
    scale_id scale;             /* set on the node that multiplies a loss by its scale */
    amp_matmul_mode matmul;
    int32_t input_count, output_count, saved_count;
    bool saved_were_freed;
    size_t attribute_bytes;
    edge *edges;
    saved_slot *slots; /* an op's are its inputs, then its outputs */
    void *attributes;
    void *payload;     /* a reference that it owns, or NULL */
    node_group *group; /* likewise */
    /* For dispatch/recompute.h: NULL, or its op and its result's original stamp. */
    const struct op_def *cheap_op;
    tensor_stamp result_stamp;
};

typedef struct node_sizes {
    int32_t outputs, saved;
    size_t attribute_bytes;
} node_sizes;

static inline bool edge_wants_grad(const edge *link)
{
    return link->producer || link->leaf;
}

/* Describes `tensor` as an edge, retaining its target. */
edge edge_to(amp_tensor *tensor);
void edge_release(edge *link);

/* A new reference to a node with an edge to each input, and a copy of the attributes. */
node *node_new(const char *name, amp_tensor *const *inputs, int32_t input_count, node_sizes sizes,
               const void *attributes);

/* Nodes made from now on have this sequence number or a later one. */
uint64_t node_next_sequence(void);

/* Keeps the contents of `tensor` for backward. */
amp_status node_save(node *self, int32_t slot, int32_t role, const amp_tensor *tensor);

/* Gives each slot's tensor, or NULL, to the open scope. While gradients are being recorded, each
 * comes with its place in the graph, so that backward can itself be differentiated. */
amp_status node_unpack(node *self, amp_tensor **tensors);

/* AMP_ERR_STATE if what it saved was freed or has changed. */
amp_status node_check_saved(const node *self);
void node_free_saved(node *self);

/* The backward of an op that only moves, repeats or converts: the edge undoes all that. */
void pass_grad_through(const backward_call *call);

/* Makes `tensor` result number `output` of `self`; with `self` NULL, a plain leaf. */
void node_attach(node *self, int32_t output, amp_tensor *tensor);

#endif
