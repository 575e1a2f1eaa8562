/* A script is the list of op calls that a function made. Where the caller has promised that the
 * function is static, later calls dispatch those again in its place. */
#ifndef AMPKIT_GRAPH_SCRIPT_H
#define AMPKIT_GRAPH_SCRIPT_H

#include "base/pointer_map.h"
#include "dispatch/observer.h"
#include "engine/context.h"
#include "graph/conditions.h"
#include "tensor/generator.h"

typedef enum action_kind { ACTION_OP, ACTION_ALIAS, ACTION_DRAW, ACTION_RELEASE } action_kind;

/* Tensors are named by slot. */
typedef struct action {
    action_kind kind;
    int32_t slot; /* the first that it fills, or the one that it empties */

    op_call call; /* it owns the attributes, and has no inputs */
    int32_t *inputs;
    thread_mode mode;

    int32_t source;
    tensor_layout layout; /* with the offset counted from the source's */

    amp_generator *generator; /* retained */
    int64_t words;
} action;

/* A tensor that the function found by itself, such as a parameter, or made from host data. */
typedef struct captured_tensor {
    amp_tensor *tensor; /* retained */
    tensor_form form;
    int32_t slot;
} captured_tensor;

typedef struct script {
    object object;
    action *actions;
    int64_t action_count, action_capacity;
    captured_tensor *captured;
    int64_t captured_count, captured_capacity;
    int32_t *results;
    int32_t result_count, argument_count, slot_count; /* the arguments have the first slots */
} script;

/* A reference that no scope owns. */
script *script_new(int32_t argument_count);

/* Whether a captured tensor has changed its metadata. `why` is as for explain_change(). */
bool script_is_outdated(const script *self, char *why);

/* Returns a list of the results, which the open scope owns. */
amp_list *script_run(const script *self, amp_tensor *const *arguments);

/* ---- Writing one, in script_writer.c ---- */

typedef struct script_writer {
    op_observer observer;
    script *script; /* borrowed */
    uint64_t latest_old_storage;
    const char
        *break_reason; /* the first thing that a script cannot repeat, as "it ..."; or NULL */
    bool is_out_of_memory;
    int32_t op_depth;

    pointer_map by_handle, used_constants;
    struct known_tensor *known;
    int64_t known_count, known_capacity;
    bool has_unused_draw;
    random_range last_draw;
} script_writer;

/* Watches the thread's ops until script_writer_end(), which may find a graph break of its own. */
void script_writer_begin(script_writer *self, script *into, amp_tensor *const *arguments);
amp_status script_writer_end(script_writer *self, const tensor_array *results);

/* For the trace hooks of the same names. */
void script_writer_aliased(script_writer *self, const amp_tensor *alias, const amp_tensor *source);
void script_writer_destroyed(script_writer *self, const amp_tensor *tensor);
void script_writer_drew(script_writer *self, amp_generator *generator, int64_t words,
                        random_range taken);
void script_writer_accessed(script_writer *self, const amp_tensor *tensor);
void script_writer_graph_break(script_writer *self, const char *what);

#endif
